/* server/store/usage_totals.h: what each present peer has spent since it was invited. */
#pragma once

#include "server/store/store.h"

/* By name: [{"peer", "input_tokens", "output_tokens", "runs", "calls"}]. */
MUST_CHECK bool usage_totals(struct store *store, json_t **out, struct error *err);

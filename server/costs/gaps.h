/* server/costs/gaps.h: the shares for which a budget does not work as its operator would expect. */
#pragma once

#include "server/store/store.h"

/* Adds a sentence for each login, agent whose calls can't be seen, and model that is listed or was
 * used of late but has no price. */
MUST_CHECK bool budget_gaps(struct store *store, struct string_list *out, struct error *err);

/* server/store/prices.h: the prices that the operator has set. Changes are logged. */
#pragma once

#include "server/store/store.h"

/* What policy/price.h takes as `own`. It must not be changed. */
MUST_CHECK bool prices_own(struct store *store, json_t **out, struct error *err);
/* `rates` is as price_read takes it. NULL removes the price, or gives ERROR_NOT_FOUND. */
MUST_CHECK bool prices_set(struct store *store, const char *model, const json_t *rates,
                           struct error *err);
/* All of today's, as price_list gives them. */
MUST_CHECK bool prices_list(struct store *store, json_t **out, struct error *err);

/* server/store/shares.h: the agents and providers that the host lends. Changes are logged. */
#pragma once

#include "policy/share.h"
#include "server/store/store.h"

/* Adds the share, or replaces the one of its name. */
MUST_CHECK bool shares_put(struct store *store, const struct share *share, struct error *err);
/* These two give ERROR_NOT_FOUND for an unknown name. A share that is switched off is found. */
MUST_CHECK bool shares_get(struct store *store, const char *name, struct share *out,
                           struct error *err);
MUST_CHECK bool shares_remove(struct store *store, const char *name, struct error *err);

/* By name, and with no key: [{"name", "kind": "agent" or "provider", "enabled", "path", "api",
 * "base_url", "has_key", "login", "models"}]. */
MUST_CHECK bool shares_list(struct store *store, json_t **out, struct error *err);

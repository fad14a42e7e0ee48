/* server/store/pool/migration.h: moves a host's state into a pool that has none yet, all or
 * nothing. Its runs and workspaces stay in the folder, which becomes a host of the pool. */
#pragma once

#include "auth/identity.h"
#include "server/store/store.h"

/* `identity` is the operator's own, or NULL for the folder's. It gives what was moved:
 * {"peers", "shares": their numbers, "logins": [the shares that stay on this machine], "pin"}. */
MUST_CHECK bool migration_run(const char *folder, const struct pool_access *access,
                              const struct identity *identity, json_t **out, struct error *err);

/* server/store/pool/join_internal.h: the steps of pool_join, which a migration takes too. */
#pragma once

#include "server/store/store.h"

struct pool;

/* The id of the pool that the state folder belongs to, or NULL. */
MUST_CHECK bool join_read_pool_id(struct store *store, char **out, struct error *err);
/* Checks the database's contents, format and secret, and changes nothing that it refuses. It must
 * hold the pool `id`; with NULL, any pool, or nothing, and then one is made. */
MUST_CHECK bool join_database(struct pool *pool, const char *id, struct error *err);
/* Notes in the file that it belongs to that pool, and gives the host its id. */
MUST_CHECK bool join_folder(struct store *store, struct error *err);

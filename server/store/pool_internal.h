/* server/store/pool_internal.h: what the store does differently in a pool.
 *
 * A host of a pool keeps its guestroom.db, for its own runs, workspaces and facts. The pool's
 * settings, peers and shares are read from a replica in temporary tables, which hide the file's
 * tables of the same names. Triggers turn what is written for the pool into entries of an outbox.
 * So the store's statements stay the same, and none but sql_shared_* waits for the network. */
#pragma once

#include "server/store/store.h"

struct pool;

/* Connects, and leaves store->pool for pool_close even after a failure. */
MUST_CHECK bool pool_open(struct store *store, const struct pool_access *access, struct error *err);
/* With the file open: checks that it and the database belong together, and fills the replica. */
MUST_CHECK bool pool_join(struct store *store, struct error *err);
/* For a store that was opened with no database: fails if its folder belongs to a pool. */
MUST_CHECK bool pool_check_not_joined(struct store *store, struct error *err);
void pool_close(struct store *store);

/* Renews the replica, if the database has been changed. */
MUST_CHECK bool replica_refresh(struct store *store, struct error *err);
/* The same, if the file's revision is not the one that the replica was filled at. True if it did.
 */
bool replica_follow_file(struct store *store, int64_t own_revision);
/* Whether it was found to be so within the last second, and the database has not failed since. */
bool replica_is_current(const struct store *store);
/* Whether a share has lost its key since the last call. */
bool replica_has_lost_key(struct store *store);

/* A change in a pool, in this order. The first takes the pool's lock; the second and third lie
 * within the file's transaction. The third writes back what differs, if the change `succeeded`. */
MUST_CHECK bool replica_lock(struct store *store, struct error *err);
MUST_CHECK bool replica_begin_change(struct store *store, struct error *err);
MUST_CHECK bool replica_end_change(struct store *store, bool succeeded, struct error *err);
void replica_unlock(struct store *store);

/* The replica holds API keys sealed, as the database does, since SQLite leaves copies of a row that
 * can't be wiped. Both give NULL for no key. Opening does so too for one that is damaged, or was
 * sealed for another share or base URL. */
char *share_key_seal(const struct pool *pool, const char *name, const char *base_url,
                     const char *key);
char *share_key_open(const struct pool *pool, const char *name, const char *base_url,
                     const char *sealed);

/* server/store/store.h: the host's state: one SQLite file that the server, the commands and the
 * settings page share, so that a change holds from the next request. The hosts of a pool also share
 * a PostgreSQL database, where a change holds within a second. Safe from any thread. */
#pragma once

#include "base/json.h"

struct store;

#define AUTO_STORE AUTO(store_release)

/* How a pool is reached. With no URL, there is no pool. */
struct pool_access {
    char *url;
    char *secret;
};

#define AUTO_POOL_ACCESS AUTO(pool_access_free)
void pool_access_free(struct pool_access *access);

/* Makes the folder, the file and the pool's tables if need be. A newer format is refused untouched.
 * `access` may be NULL. */
MUST_CHECK bool store_open(const char *folder, const struct pool_access *access, struct store **out,
                           struct error *err);
/* Accepts a pointer to NULL. */
void store_release(struct store **owner);

/* The state folder, resolved. */
const char *store_folder(const struct store *store);

bool store_is_pooled(const struct store *store);
/* Before new work: ERROR_NO_DATABASE unless the settings are known to be at most a second old. As a
 * rule it needs no query. */
MUST_CHECK bool store_check_pool(struct store *store, struct error *err);
/* Only in a pool: asks for its changes now, for a caller that may know of one before this host. */
MUST_CHECK bool store_catch_up(struct store *store, struct error *err);
/* Tells a pool now, if it can, what it would otherwise learn within a moment. Call it before a peer
 * is told, whose next request may come to another host, and with no lock held. */
void store_share_now(struct store *store);

/* Grows with every change of settings, peers or shares, whichever process made it; 0 if it can't
 * be read. Brings the cache up to date, so a request that asks first sees every earlier change. */
int64_t store_revision(struct store *store);

/* Brackets a change of settings, peers or shares, with the reads that it rests on: it is all or
 * nothing, on the disk before it returns, and raises the revision. Every other writer waits, so be
 * quick. End each change that began, with whether it `succeeded`. One that begins within another
 * is part of it, and the outer one must fail if it does. */
MUST_CHECK bool store_begin_change(struct store *store, struct error *err);
MUST_CHECK bool store_end_change(struct store *store, bool succeeded, struct error *err);

/* For a server; call it often. Holds some room on the disk for the database. */
void store_keep_reserve(struct store *store);
/* Before writes that must succeed on a full disk: frees some of that room. A change does so itself.
 */
void store_make_room(struct store *store);

/* For a process that stays; call it often. Clears removed keys out of the database's files and the
 * store's memory. True if a share has lost a key since the last call. */
bool store_scrub(struct store *store);

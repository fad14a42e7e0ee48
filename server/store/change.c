/* Makes a change one transaction, and scrubs what it removed. */
#include "server/store/store_internal.h"

#include "base/os/system.h"
#include "server/store/cache.h"
#include "server/store/pool_internal.h"
#include "server/store/reserve_internal.h"
#include "server/store/sql_internal.h"

enum { CHECKPOINT_TRIES = 10, CHECKPOINT_PAUSE_MS = 5 };

void store_keep_reserve(struct store *store) {
    reserve_refill(store->folder);
}

void store_make_room(struct store *store) {
    if (!reserve_is_needed(store->folder))
        return;
    connection_checkpoint(store);
    if (reserve_is_needed(store->folder))
        reserve_spend(store->folder);
}

bool sql_begin_own_change(struct store *store, struct error *err) {
    pthread_mutex_lock(&store->mutex);
    if (store->change_depth == 0)
        store_make_room(store);
    /* Runs and usage need only survive a crash, but a revoked peer must outlast a power cut. */
    return store->change_depth++ > 0 ||
           connection_run(store, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err) ||
           sql_end_own_change(store, false, err);
}

static bool commit_or_roll_back(struct store *store, bool succeeded, struct error *err) {
    bool kept = succeeded &&
                connection_run(store, "UPDATE main.host SET revision = revision + 1; COMMIT", err);
    if (!kept)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(store->database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    return kept;
}

bool sql_end_own_change(struct store *store, bool succeeded, struct error *err) {
    bool is_outermost = --store->change_depth == 0;
    bool kept = is_outermost ? commit_or_roll_back(store, succeeded, err) : succeeded;
    pthread_mutex_unlock(&store->mutex);
    /* What a lasting reader prevents is left to store_scrub, or to the last process that closes. */
    for (int tries = 1;
         is_outermost && kept && !connection_checkpoint(store) && tries < CHECKPOINT_TRIES; tries++)
        os_sleep_ms(CHECKPOINT_PAUSE_MS);
    return kept;
}

bool store_begin_change(struct store *store, struct error *err) {
    if (!store->pool)
        return sql_begin_own_change(store, err);
    if (!replica_lock(store, err))
        return false;
    if (sql_begin_own_change(store, err))
        return replica_begin_change(store, err) || store_end_change(store, false, err);
    replica_unlock(store);
    return false;
}

bool store_end_change(struct store *store, bool succeeded, struct error *err) {
    if (!store->pool)
        return sql_end_own_change(store, succeeded, err);
    bool kept = sql_end_own_change(store, replica_end_change(store, succeeded, err), err);
    replica_unlock(store);
    /* A login that has ended may uncover the pool's share of that name. */
    store_revision(store);
    return kept;
}

bool store_scrub(struct store *store) {
    LOCK_SCOPE(&store->mutex);
    /* No file holds a pool's keys. */
    if (store->pool)
        return replica_has_lost_key(store);
    int64_t revision = cache_revision(store);
    AUTO_JSON json_t *row = NULL;
    struct error ignored;
    if (revision == store->scrubbed_revision ||
        !sql_row(store, "SELECT value + 0 AS revision FROM facts WHERE name = " KEY_DROPPED_FACT,
                 NULL, &row, &ignored))
        return false;
    int64_t dropped = json_get_integer(row, "revision");
    bool is_news = dropped != store->key_dropped_revision;
    /* A connection has pages and scratch space that only closing it frees. */
    if (is_news && !connection_open(store, &ignored))
        return true;
    store->key_dropped_revision = dropped;
    if (connection_checkpoint(store))
        store->scrubbed_revision = revision;
    return is_news;
}

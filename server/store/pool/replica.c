#include "server/store/pool/replica_internal.h"

#include "base/os/system.h"
#include "base/text.h"
#include "server/store/pool/link_internal.h"
#include "server/store/pool/outbox_internal.h"
#include "server/store/pool/split_internal.h"
#include "server/store/pool_internal.h"

enum {
    CURRENT_FOR_MS = 1000,
    /* When a peer was last seen changes with no revision. */
    REFILL_MS = 30000,
};

static const char *const tables[REPLICATED_TABLES] = {"host", "peers", "shares"};

bool replica_open(struct store *store, struct error *err) {
    for (size_t i = 0; i < REPLICATED_TABLES; i++) {
        AUTO_JSON json_t *row = NULL;
        if (!sql_row(store,
                     "SELECT replace(sql, 'CREATE TABLE', 'CREATE TEMP TABLE') AS definition,"
                     " (SELECT group_concat(printf('json_extract(?1, ''$.%s'')', name))"
                     "  FROM pragma_table_info(?1)) AS columns"
                     " FROM sqlite_master WHERE name = ?1",
                     SQL_VALUES(sql_text(tables[i])), &row, err) ||
            !connection_run(store, json_get_text(row, "definition"), err))
            return false;
        store->pool->inserts[i] = text_format("REPLACE INTO temp.%s VALUES (%s)", tables[i],
                                              json_get_text(row, "columns"));
    }
    return true;
}

bool replica_check_source(const json_t *row, const char *id, struct error *err) {
    int64_t format = json_get_integer(row, "format");
    if (format > POOL_FORMAT)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "the pool's database was written by a newer guestroom (format %lld; this "
                         "one knows %d); upgrade guestroom",
                         (long long)format, POOL_FORMAT);
    return !id || text_equal(json_get_text(row, "id"), id) ||
           error_set(err, ERROR_CONFLICT,
                     "this state folder belongs to a pool that is not in this database; check the "
                     "URL, or use another --home");
}

static bool note_lost_key(struct store *store, const json_t *new_shares, struct error *err) {
    AUTO_JSON json_t *lost = NULL;
    if (!sql_row(store,
                 "SELECT name FROM temp.shares WHERE key IS NOT NULL AND NOT EXISTS"
                 " (SELECT 1 FROM json_each(?) WHERE json_extract(value, '$.key') = shares.key)",
                 SQL_VALUES(sql_json(new_shares)), &lost, err))
        return false;
    if (lost)
        store->pool->has_lost_key = true;
    return true;
}

static bool fill_tables(struct store *store, json_t *settings, bool is_news, struct error *err) {
    uint64_t revision = 0;
    if (!split_join(store, settings, err) ||
        !note_lost_key(store, json_object_get(settings, "shares"), err) ||
        !sql_sum(store, "SELECT revision AS sum FROM temp.host", &revision, err) ||
        !connection_run(store,
                        "DELETE FROM temp.host; DELETE FROM temp.peers; DELETE FROM temp.shares;"
                        "DELETE FROM temp.sqlite_sequence",
                        err))
        return false;
    /* It counts by itself, since the database's goes back if a backup is restored. */
    json_object_set_new(json_array_get(json_object_get(settings, "host"), 0), "revision",
                        json_integer((json_int_t)revision + is_news));
    if (!sql_run(store, "INSERT INTO temp.sqlite_sequence VALUES ('peers', ?)",
                 SQL_VALUES(sql_integer(json_get_integer(settings, "last_peer_id"))), err))
        return false;
    for (size_t i = 0; i < REPLICATED_TABLES; i++) {
        const json_t *rows = json_object_get(settings, tables[i]);
        for (size_t j = 0; j < json_array_size(rows); j++)
            if (!sql_run(store, store->pool->inserts[i],
                         SQL_VALUES(sql_json(json_array_get(rows, j))), err))
                return false;
    }
    return true;
}

static bool fill(struct store *store, json_t *settings, bool is_news, struct error *err) {
    LOCK_SCOPE(&store->mutex);
    if (!connection_run(store, "BEGIN", err))
        return false;
    struct error ignored;
    if (!fill_tables(store, settings, is_news, err) || !connection_run(store, "COMMIT", err)) {
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
        return false;
    }
    /* A full disk must not keep a revocation from holding. */
    const json_t *stops = json_object_get(settings, "stops");
    if (json_is_array(stops))
        (void)!sql_run(store,
                       "UPDATE runs SET stop_asked = TRUE"
                       " WHERE id IN (SELECT value FROM json_each(?))",
                       SQL_VALUES(sql_json(stops)), &ignored);
    return true;
}

static bool refresh(struct store *store, bool always_fills, struct error *err) {
    struct pool *pool = store->pool;
    int64_t began_ms = os_steady_ms();
    uint64_t own_revision = 0;
    AUTO_JSON json_t *row = NULL;
    /* A change is committed to the file last, so the file is read first. */
    if (!sql_sum(store, "SELECT revision AS sum FROM main.host", &own_revision, err) ||
        !link_row(pool, "SELECT format, id, revision FROM guestroom", NULL, &row, err))
        return false;
    if (!replica_check_source(row, pool->id, err))
        return link_fail(pool, err);
    int64_t revision = json_get_integer(row, "revision");
    bool is_news = revision != pool->revision || (int64_t)own_revision != pool->own_revision;
    if (is_news || always_fills || began_ms - pool->filled_ms > REFILL_MS) {
        AUTO_JSON json_t *settings = NULL;
        if (!link_row(pool,
                      "SELECT last_peer_id, (SELECT json_agg(settings) FROM settings) AS host,"
                      " coalesce((SELECT json_agg(peers) FROM peers), '[]') AS peers,"
                      " coalesce((SELECT json_agg(shares) FROM shares), '[]') AS shares,"
                      " (SELECT json_agg(id) FROM runs"
                      "  WHERE finished_ms IS NULL AND stop_asked AND host = ?) AS stops"
                      " FROM guestroom",
                      SQL_VALUES(sql_text(pool->host_id)), &settings, err) ||
            !fill(store, settings, is_news, err))
            return false;
        pool->revision = revision;
        pool->own_revision = (int64_t)own_revision;
        pool->filled_ms = began_ms;
    }
    pool->current_ms = began_ms;
    return true;
}

bool replica_refresh(struct store *store, struct error *err) {
    int64_t asked_ms = os_steady_ms();
    AUTO_LINK struct pool *pool = link_enter(store->pool);
    if (!pool)
        return link_refuse(store->pool, err);
    /* Those who waited for the mutex together need only one look. */
    return pool->change_depth > 0 || pool->current_ms > asked_ms || refresh(store, false, err);
}

bool replica_follow_file(struct store *store, int64_t own_revision) {
    struct error tried_again_later;
    return own_revision != store->pool->own_revision && replica_refresh(store, &tried_again_later);
}

bool replica_is_current(const struct store *store) {
    return !store->pool->is_away && os_steady_ms() - store->pool->current_ms < CURRENT_FOR_MS;
}

bool replica_has_lost_key(struct store *store) {
    return atomic_exchange(&store->pool->has_lost_key, false);
}

bool replica_lock(struct store *store, struct error *err) {
    AUTO_LINK struct pool *pool = link_enter(store->pool);
    if (!pool)
        return link_refuse(store->pool, err);
    if (pool->change_depth == 0) {
        if (!outbox_deliver(store, false, err) || !link_begin(pool, LOCK_POOL, err))
            return false;
        if (!refresh(store, true, err))
            return link_end(pool, false, err);
    }
    link_hold(pool)->change_depth++;
    return true;
}

bool replica_begin_change(struct store *store, struct error *err) {
    struct pool *pool = store->pool;
    return pool->change_depth > 1 || (split_read(store, &pool->settings_before, err) &&
                                      outbox_last_entry(store, &pool->last_entry_before, err));
}

bool replica_end_change(struct store *store, bool succeeded, struct error *err) {
    struct pool *pool = store->pool;
    if (pool->change_depth > 1 || !succeeded)
        return succeeded;
    return split_save(store, pool->settings_before, err) &&
           outbox_move_after(store, pool->last_entry_before, err) &&
           (link_end(pool, true, err) || error_prefix(err, "the change may not have been made"));
}

void replica_unlock(struct store *store) {
    AUTO_LINK struct pool *pool = store->pool;
    if (--pool->change_depth > 0)
        return;
    json_decref(STEAL(pool->settings_before));
    if (pool->in_transaction)
        link_end(pool, false, NULL);
}

#include "server/store/pool/migration.h"

#include "base/file.h"
#include "base/text.h"
#include "server/instance.h"
#include "server/store/facts.h"
#include "server/store/log.h"
#include "server/store/pool/join_internal.h"
#include "server/store/pool/link_internal.h"
#include "server/store/pool/outbox_internal.h"
#include "server/store/pool/pool_key.h"
#include "server/store/pool/replica_internal.h"
#include "server/store/pool/split_internal.h"
#include "server/store/pool_internal.h"

enum { BATCH = 1000 };

static bool check_host(struct store *store, const struct identity *identity, struct error *err) {
    AUTO_FREE char *served_pin = NULL;
    if (!facts_get(store, FACT_PIN, &served_pin, err))
        return false;
    return !served_pin || text_equal(served_pin, identity->pin) ||
           error_set(err, ERROR_USAGE,
                     "this host last served with another key, which its invites pin; give "
                     "`migrate` the --cert and --key that `serve` had, or none if it had none");
}

/* Names the host as it is now, so that a move which was cut off between its two commits is known.
 */
static bool name_source(struct store *store, const char *pin, char **out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store,
                 "SELECT printf('%s %d %d', ?, revision, (SELECT max(id) FROM log)) AS source"
                 " FROM host",
                 SQL_VALUES(sql_text(pin)), &row, err))
        return false;
    *out = text_copy(json_get_text(row, "source"));
    return true;
}

static bool check_pool(struct pool *pool, const char *source, bool *has_it, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!link_row(pool,
                  "SELECT source, source IS NOT NULL OR last_peer_id > 0 OR NOT sharing"
                  " OR concat(policy, limits, prices) <> '{}{}{}'"
                  " OR EXISTS (SELECT * FROM shares) AS is_used, EXISTS (SELECT * FROM hosts"
                  "  WHERE NOT stopped AND seen_ms > now_ms() - ?) AS is_serving"
                  " FROM guestroom, settings",
                  SQL_VALUES(sql_integer(link_patience_ms(pool))), &row, err))
        return false;
    *has_it = text_equal(json_get_text(row, "source"), source);
    if (!*has_it && json_get_flag(row, "is_used"))
        return error_set(err, ERROR_CONFLICT,
                         "the pool has peers, shares or settings already, and two hosts' states "
                         "are not merged, since their invites pin different keys. Name an empty "
                         "database, or join this pool with another --home and invite this host's "
                         "peers again");
    return *has_it || !json_get_flag(row, "is_serving") ||
           error_set(err, ERROR_CONFLICT,
                     "a host of the pool is serving with the key that this one's would replace; "
                     "stop it first");
}

/* `statement` takes a limit and an offset. */
static bool copy_rows(struct store *store, const char *kind, const char *statement,
                      struct error *err) {
    for (int64_t done = 0;; done += BATCH) {
        AUTO_JSON json_t *rows = NULL;
        if (!sql_rows(store, statement, SQL_VALUES(sql_integer(BATCH), sql_integer(done)), &rows,
                      err) ||
            !link_run(store->pool, "SELECT apply_entry(?, ?, value) FROM json_array_elements(?)",
                      SQL_VALUES(sql_text(store->pool->host_id), sql_text(kind), sql_json(rows)),
                      err))
            return false;
        if (json_array_size(rows) < BATCH)
            return true;
    }
}

static bool copy_state(struct store *store, const struct identity *identity, const char *source,
                       struct error *err) {
    return copy_rows(store, "usage", "SELECT * FROM usage ORDER BY rowid LIMIT ? OFFSET ?", err) &&
           copy_rows(store, "log", "SELECT * FROM log ORDER BY id LIMIT ? OFFSET ?", err) &&
           pool_key_save(store, identity, true, err) &&
           link_run(store->pool, "UPDATE guestroom SET source = ?", SQL_VALUES(sql_text(source)),
                    err);
}

/* Removes what the pool now has, and posts the runs and workspaces. */
static bool make_member(struct store *store, struct error *err) {
    return connection_run(store,
                          "DELETE FROM peers; DELETE FROM shares; DELETE FROM usage;"
                          "DELETE FROM log; UPDATE host SET sharing = TRUE, policy = '{}',"
                          " limits = '{}', prices = '{}', revision = revision + 1",
                          err) &&
           replica_open(store, err) && outbox_open(store, err) &&
           connection_run(
               store, "UPDATE runs SET summary = summary; UPDATE workspaces SET peer_id = peer_id",
               err);
}

static bool move_state(struct store *store, const struct identity *identity, struct error *err) {
    struct pool *pool = store->pool;
    AUTO_FREE char *source = NULL;
    bool has_it = false;
    if (!name_source(store, identity->pin, &source, err) || !join_database(pool, NULL, err) ||
        !join_folder(store, err) || !link_begin(pool, LOCK_POOL, err) ||
        !check_pool(pool, source, &has_it, err) || !split_save(store, NULL, err) ||
        (!has_it && !copy_state(store, identity, source, err)) || !make_member(store, err))
        return error_prefix(err, "nothing was moved");
    if (has_it)
        link_end(pool, false, err);
    return ((has_it || link_end(pool, true, err)) && connection_run(store, "COMMIT", err)) ||
           error_prefix(err, "the move was cut off; repeat this command before anything else");
}

static bool describe(struct store *store, const char *pin, json_t **out, struct error *err) {
    AUTO_STRINGS struct string_list logins = {0};
    if (!sql_ids(store, "SELECT name AS id FROM shares WHERE login ORDER BY name", NULL, &logins,
                 err) ||
        !sql_row(store,
                 "SELECT (SELECT count(*) FROM peers) AS peers,"
                 " (SELECT count(*) FROM shares WHERE NOT login) AS shares, ? AS pin",
                 SQL_VALUES(sql_text(pin)), out, err))
        return false;
    json_object_set_new(*out, "logins", json_from_strings(&logins));
    return true;
}

bool migration_run(const char *folder, const struct pool_access *access,
                   const struct identity *identity, json_t **out, struct error *err) {
    AUTO_FREE char *path = path_join(folder, "guestroom.db");
    AUTO_CLOSE int lock = -1;
    if (!file_exists(path))
        return error_set(err, ERROR_NOT_FOUND, "%s holds no host to move; check --home", folder);
    if (!instance_lock(folder, &lock, err))
        return err->code == ERROR_CONFLICT &&
               error_set(err, ERROR_CONFLICT, "a server is running on %s; stop it first", folder);

    /* Closing the store rolls back on both sides, the upgrade of an older file too. */
    AUTO_STORE struct store *store = NULL;
    AUTO_FREE char *pool_id = NULL;
    if (!store_new(folder, access, &store, err) || !connection_open(store, err) ||
        !connection_run(store, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE", err) ||
        !store_take_steps(store, err) || !join_read_pool_id(store, &pool_id, err))
        return false;
    if (pool_id)
        return error_set(err, ERROR_CONFLICT, "%s belongs to a pool already", folder);
    AUTO_IDENTITY struct identity own = {0};
    if (!identity && !identity_own(store->folder, &own, err))
        return false;
    identity = identity ? identity : &own;
    if (!check_host(store, identity, err) || !move_state(store, identity, err))
        return false;
    /* Until then the keys stay in the file's old pages. */
    connection_checkpoint(store);
    log_add(store, "server", NULL, NULL, "moved into the pool");
    return replica_refresh(store, err) && describe(store, identity->pin, out, err);
}

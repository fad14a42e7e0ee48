#include "server/store/pool/join_internal.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "server/instance.h"
#include "server/store/facts.h"
#include "server/store/log.h"
#include "server/store/pool/outbox_internal.h"
#include "server/store/pool/postgres_internal.h"
#include "server/store/pool/replica_internal.h"
#include "server/store/pool/schema_internal.h"
#include "server/store/pool_internal.h"

enum { POOL_ID_BYTES = 16, HOST_ID_BYTES = 6, LEAST_SECRET_CHARACTERS = 32 };

_Static_assert(COUNT_OF(pool_tables) == POOL_FORMAT, "a format is a count of steps");
_Static_assert(LOG_MOST_ENTRIES == 20000, "apply_entry has this number too");

static const char proof[] = "proof of the secret";

bool pool_open(struct store *store, const struct pool_access *access, struct error *err) {
    struct pool *pool = store->pool = memory_alloc(sizeof *pool);
    store_init_recursive(&pool->mutex);
    pthread_mutex_init(&pool->notes, NULL);
    pool->url = text_trim(text_copy(access->url));
    pool->secret = text_trim(text_copy(access->secret ? access->secret : ""));
    pool->claims = json_object();
    pool->report = json_object();
    if (strlen(pool->secret) < LEAST_SECRET_CHARACTERS)
        return error_set(err, ERROR_USAGE,
                         "%s; give all of its hosts the same one with --secret-file FILE or "
                         "GUESTROOM_SECRET. For a new pool, `openssl rand -hex 32` makes one",
                         *pool->secret ? "a pool's secret has at least 32 characters"
                                       : "a pool needs a secret, under which its keys are stored");
    return link_connect(pool, err);
}

/* The row of the table guestroom, or NULL if the database is empty. A schema other than "public"
 * was chosen on purpose, so then only that one must be. */
static bool inspect(struct pool *pool, const char *id, json_t **out, struct error *err) {
    AUTO_JSON json_t *table = NULL;
    if (!link_row(pool,
                  "SELECT tablename AS name,"
                  " tablename = 'guestroom' AND schemaname = current_schema() AS ours"
                  " FROM pg_tables WHERE schemaname = current_schema()"
                  " OR current_schema() = 'public' AND schemaname !~ '^pg_|^information_schema$'"
                  " ORDER BY ours DESC, name LIMIT 1",
                  NULL, &table, err) ||
        (json_get_flag(table, "ours") &&
         !link_row(pool, "SELECT * FROM guestroom", NULL, out, err)))
        return false;
    if (table && json_get_integer(*out, "format") < 1)
        return error_set(err, ERROR_CONFLICT,
                         "the database holds something else, such as the table %s; check the URL, "
                         "or make an empty database for the pool",
                         json_get_text(table, "name"));
    return replica_check_source(*out, id, err);
}

/* Takes the pool's id and key from its row, or makes them if there is none. */
static bool take_key(struct pool *pool, const json_t *row, struct error *err) {
    AUTO_FREE char *fresh = random_hex(POOL_ID_BYTES);
    text_replace(&pool->id, json_get_text_or(row, "id", fresh));
    pool->key = seal_derive_key(pool->secret, pool->id);
    AUTO_FREE char *opened = seal_open(&pool->key, proof, json_get_text(row, "proof"));
    return !row || opened ||
           error_set(err, ERROR_UNAUTHORIZED,
                     "the secret is not this pool's; give the one that its other hosts have");
}

/* Under the lock, since two first hosts may start together. */
static bool upgrade(struct pool *pool, const char *id, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!inspect(pool, id, &row, err) || !take_key(pool, row, err))
        return false;
    for (int64_t format = json_get_integer(row, "format"); format < POOL_FORMAT; format++)
        if (!link_run(pool, pool_tables[format], NULL, err))
            return false;
    AUTO_FREE char *sealed = seal_text(&pool->key, proof, proof);
    return link_run(pool, pool_functions, NULL, err) &&
           (row || link_run(pool, "INSERT INTO guestroom (id, proof) VALUES (?, ?)",
                            SQL_VALUES(sql_text(pool->id), sql_text(sealed)), err)) &&
           link_run(pool, "UPDATE guestroom SET format = ?", SQL_VALUES(sql_integer(POOL_FORMAT)),
                    err);
}

bool join_database(struct pool *pool, const char *id, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    bool joined =
        inspect(pool, id, &row, err) &&
        (json_get_integer(row, "format") == POOL_FORMAT
             ? take_key(pool, row, err)
             : link_begin(pool, LOCK_POOL, err) && link_end(pool, upgrade(pool, id, err), err));
    memory_free(STEAL(pool->secret));
    return joined;
}

bool join_read_pool_id(struct store *store, char **out, struct error *err) {
    return facts_get(store, "pool_id", out, err);
}

bool join_folder(struct store *store, struct error *err) {
    AUTO_FREE char *fresh = random_hex(HOST_ID_BYTES);
    return sql_run(store, "INSERT OR IGNORE INTO facts VALUES ('pool_id', ?), ('host_id', ?)",
                   SQL_VALUES(sql_text(store->pool->id), sql_text(fresh)), err) &&
           facts_get(store, "host_id", &store->pool->host_id, err);
}

/* Its peers' ids would be taken for those of the pool's peers. */
static bool check_folder_is_unused(struct store *store, struct error *err) {
    bool is_serving = instance_is_running(store->folder);
    AUTO_JSON json_t *used = NULL;
    if (!sql_row(store,
                 "SELECT 1 FROM host WHERE NOT EXISTS (SELECT * FROM facts WHERE name = 'pool_id')"
                 " AND (? OR NOT sharing OR policy || limits || prices <> '{}{}{}'"
                 "  OR EXISTS (SELECT * FROM shares)"
                 "  OR EXISTS (SELECT * FROM sqlite_sequence WHERE name = 'peers'))",
                 SQL_VALUES(sql_integer(is_serving)), &used, err))
        return false;
    return !used || error_set(err, ERROR_CONFLICT,
                              "%s holds a host of its own; move that into the pool with `guestroom "
                              "migrate`, or use another --home",
                              store->folder);
}

bool pool_join(struct store *store, struct error *err) {
    AUTO_FREE char *id = NULL;
    return check_folder_is_unused(store, err) && join_read_pool_id(store, &id, err) &&
           join_database(store->pool, id, err) &&
           (id ? facts_get(store, "host_id", &store->pool->host_id, err)
               : join_folder(store, err)) &&
           replica_open(store, err) && outbox_open(store, err) && replica_refresh(store, err);
}

bool pool_check_not_joined(struct store *store, struct error *err) {
    AUTO_FREE char *id = NULL;
    return join_read_pool_id(store, &id, err) &&
           (!id || error_set(err, ERROR_USAGE,
                             "%s belongs to a pool; name its database with --database URL or "
                             "GUESTROOM_DATABASE",
                             store->folder));
}

void pool_close(struct store *store) {
    struct pool *pool = store->pool;
    if (pool->current_ms > 0)
        store_share_now(store);
    postgres_close(pool->connection);
    pthread_mutex_destroy(&pool->mutex);
    pthread_mutex_destroy(&pool->notes);
    json_decref(pool->claims);
    json_decref(pool->report);
    for (size_t i = 0; i < REPLICATED_TABLES; i++)
        free(pool->inserts[i]);
    free(pool->instance);
    free(pool->host_id);
    free(pool->id);
    memory_free(pool->secret);
    memory_free(pool->url);
    memory_free(STEAL(store->pool));
}

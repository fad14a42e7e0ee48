#include "server/store/cache.h"

#include "base/buffer.h"
#include "server/store/pool_internal.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

static _Thread_local bool in_use;

bool cache_enter(void) {
    bool was_in_use = in_use;
    in_use = true;
    return was_in_use;
}

void cache_leave(const bool *was_in_use) {
    in_use = *was_in_use;
}

void sql_empty_cache(struct store *store) {
    LOCK_SCOPE(&store->cache.mutex);
    json_object_clear(store->cache.rows);
}

/* Gives the file's own revision, or 0 within a change. */
static int64_t read_revision(struct store *store) {
    static const char of_replica[] = "SELECT own.revision + pool.revision AS revision,"
                                     " own.revision AS own FROM main.host own, temp.host pool";
    LOCK_SCOPE(&store->mutex);
    AUTO_JSON json_t *row = NULL;
    struct error ignored;
    if (!sql_row(store, store->pool ? of_replica : "SELECT revision FROM host", NULL, &row,
                 &ignored) ||
        json_get_integer(row, "revision") != store->cache.revision)
        sql_empty_cache(store);
    store->cache.revision = json_get_integer(row, "revision");
    return store->change_depth > 0 ? 0 : json_get_integer(row, "own");
}

/* A change that was made on this machine holds from the next request in a pool too. */
int64_t store_revision(struct store *store) {
    int64_t own = read_revision(store);
    if (own != 0 && replica_follow_file(store, own))
        read_revision(store);
    return store->cache.revision;
}

bool store_catch_up(struct store *store, struct error *err) {
    bool refreshed = replica_refresh(store, err);
    store_revision(store);
    return refreshed;
}

bool store_check_pool(struct store *store, struct error *err) {
    return !store->pool || replica_is_current(store) || store_catch_up(store, err);
}

int64_t cache_revision(struct store *store) {
    return store->cache.revision;
}

/* Each thread gets a copy, since jansson does not order one thread's reads before another's free.
 */
static json_t *recall(struct cache *cache, const char *key) {
    LOCK_SCOPE(&cache->mutex);
    return json_deep_copy(json_object_get(cache->rows, key));
}

static void keep(struct cache *cache, const char *key, const json_t *row) {
    LOCK_SCOPE(&cache->mutex);
    json_object_set_new_nocheck(cache->rows, key, json_deep_copy(row));
}

bool sql_setting_row(struct store *store, const char *statement, const char *value, json_t **out,
                     struct error *err) {
    AUTO_BUFFER struct buffer key = {0};
    buffer_add_text(&key, statement);
    buffer_add_text(&key, value ? value : "");
    *out = in_use ? recall(&store->cache, key.data) : NULL;
    if (*out)
        return true;
    /* The revision must not move between reading a row and keeping it. */
    LOCK_SCOPE(&store->mutex);
    if (!sql_row(store, statement, value ? SQL_VALUES(sql_text(value)) : NULL, out, err))
        return false;
    /* That a row is missing is not kept, or a stranger's guesses would fill the cache. */
    if (in_use && *out)
        keep(&store->cache, key.data, *out);
    return true;
}

#include "server/store/pool/split_internal.h"

#include "base/text.h"
#include "server/store/pool/link_internal.h"
#include "server/store/pool_internal.h"

/* {"paths": {share: path}, "logins": {share: row}, "tools": {peer's id, or 0: [folder]}} */
#define OWN_FACT "'own_settings'"

static bool read_own(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT value FROM facts WHERE name = " OWN_FACT, NULL, &row, err))
        return false;
    const char *text = json_get_text(row, "value");
    *out = text ? json_parse(text, strlen(text))
                : json_pack("{s{} s{} s{}}", "paths", "logins", "tools");
    return *out || error_set(err, ERROR_CORRUPT_STATE, "this machine's own settings can't be read");
}

/* A peer's id or a share's name. The host's row has neither, and gets "0". */
static char *key_of(const json_t *row) {
    return json_object_get(row, "kind")
               ? text_copy(json_get_text(row, "name"))
               : text_format("%lld", (long long)json_get_integer(row, "id"));
}

static json_t *by_key(const json_t *rows) {
    json_t *object = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_FREE char *key = key_of(json_array_get(rows, i));
        json_object_set(object, key, json_array_get(rows, i));
    }
    return object;
}

/* Removes the field for no value. */
static void set_or_remove(json_t *object, const char *field, json_t *value) {
    if (value && !json_is_null(value))
        json_object_set(object, field, value);
    else
        json_object_del(object, field);
}

static void join_tools(json_t *rows, const json_t *own) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        AUTO_FREE char *key = key_of(row);
        set_or_remove(json_object_get(row, "policy"), "tools",
                      json_object_get(json_object_get(own, "tools"), key));
    }
}

static void join_share(const struct pool *pool, json_t *share, const json_t *own) {
    const char *name = json_get_text(share, "name");
    const char *sealed = json_get_text(share, "key");
    AUTO_FREE char *key = share_key_open(pool, name, json_get_text(share, "base_url"), sealed);
    if (sealed && !key) {
        fprintf(stderr, "guestroom: the stored key of %s is damaged; share it again\n", name);
        json_object_set_new(share, "enabled", json_false());
        json_object_set_new(share, "key", json_null());
    }
    json_object_set_new(share, "login", json_false());
    set_or_remove(share, "path", json_object_get(json_object_get(own, "paths"), name));
}

bool split_join(struct store *store, json_t *settings, struct error *err) {
    AUTO_JSON json_t *own = NULL;
    if (!read_own(store, &own, err))
        return false;
    join_tools(json_object_get(settings, "host"), own);
    join_tools(json_object_get(settings, "peers"), own);
    json_t *shares = json_object_get(settings, "shares");
    for (size_t i = 0; i < json_array_size(shares); i++)
        join_share(store->pool, json_array_get(shares, i), own);
    /* They come last, so each replaces the pool's share of its name. */
    const char *name = NULL;
    json_t *login = NULL;
    json_object_foreach (json_object_get(own, "logins"), name, login)
        json_array_append(shares, login);
    return true;
}

static bool read_table(struct store *store, const char *statement, json_t *settings,
                       const char *table, struct error *err) {
    json_t *rows = NULL;
    return sql_rows(store, statement, NULL, &rows, err) &&
           json_object_set_new(settings, table, rows) == 0;
}

bool split_read(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *settings = json_object();
    if (!read_table(store, "SELECT * FROM host", settings, "host", err) ||
        !read_table(store, "SELECT * FROM peers", settings, "peers", err) ||
        !read_table(store, "SELECT * FROM shares", settings, "shares", err))
        return false;
    *out = STEAL(settings);
    return true;
}

/* One row that differs. `before` or `after` is NULL if it is new or gone; `after` may be changed.
 */
struct difference {
    struct pool *pool;
    json_t *own;
    const char *key;
    const json_t *before;
    json_t *after;
};

static void keep_tools(const struct difference *row) {
    json_t *policy = json_object_get(row->after, "policy");
    set_or_remove(json_object_get(row->own, "tools"), row->key, json_object_get(policy, "tools"));
    json_object_del(policy, "tools");
}

static bool save_host(const struct difference *row, struct error *err) {
    keep_tools(row);
    return link_run(row->pool,
                    "UPDATE settings SET (sharing, policy, limits, prices) ="
                    " (SELECT * FROM json_populate_record(NULL::settings, ?))",
                    SQL_VALUES(sql_json(row->after)), err);
}

static bool save_peer(const struct difference *row, struct error *err) {
    keep_tools(row);
    return link_run(row->pool, "DELETE FROM peers WHERE id = ?::BIGINT",
                    SQL_VALUES(sql_text(row->key)), err) &&
           (!row->after ||
            link_run(row->pool,
                     "INSERT INTO peers SELECT * FROM json_populate_record(NULL::peers, ?)",
                     SQL_VALUES(sql_json(row->after)), err));
}

static bool save_share(const struct difference *row, struct error *err) {
    const char *old_key = json_get_text(row->before, "key");
    if (old_key && !text_equal(old_key, json_get_text(row->after, "key")))
        row->pool->has_lost_key = true;
    bool is_login = json_get_flag(row->after ? row->after : row->before, "login");
    set_or_remove(json_object_get(row->own, "logins"), row->key, is_login ? row->after : NULL);
    if (is_login)
        return true;
    set_or_remove(json_object_get(row->own, "paths"), row->key,
                  json_object_get(row->after, "path"));
    json_object_del(row->after, "path");
    return link_run(row->pool, "DELETE FROM shares WHERE name = ?", SQL_VALUES(sql_text(row->key)),
                    err) &&
           (!row->after ||
            link_run(row->pool,
                     "INSERT INTO shares SELECT * FROM json_populate_record(NULL::shares, ?)",
                     SQL_VALUES(sql_json(row->after)), err));
}

/* `all` has the whole settings for its two sides. */
static bool save_table(const struct difference *all, const char *table,
                       bool (*save)(const struct difference *, struct error *), struct error *err) {
    AUTO_JSON json_t *before = by_key(json_object_get(all->before, table));
    AUTO_JSON json_t *after = by_key(json_object_get(all->after, table));
    const char *key = NULL;
    json_t *row = NULL;
    json_object_foreach (before, key, row)
        if (!json_object_get(after, key) &&
            !save(&(struct difference){all->pool, all->own, key, row, NULL}, err))
            return false;
    json_object_foreach (after, key, row) {
        const json_t *old = json_object_get(before, key);
        if (!json_equal(old, row) &&
            !save(&(struct difference){all->pool, all->own, key, old, row}, err))
            return false;
    }
    return true;
}

static void seal_keys(const struct pool *pool, const json_t *shares) {
    for (size_t i = 0; i < json_array_size(shares); i++) {
        json_t *share = json_array_get(shares, i);
        AUTO_FREE char *sealed =
            share_key_seal(pool, json_get_text(share, "name"), json_get_text(share, "base_url"),
                           json_get_text(share, "key"));
        json_object_set_new(share, "key", json_text(sealed));
    }
}

bool split_save(struct store *store, const json_t *before, struct error *err) {
    AUTO_JSON json_t *own = NULL;
    AUTO_JSON json_t *after = NULL;
    uint64_t last_peer_id = 0;
    if (!read_own(store, &own, err) || !split_read(store, &after, err) ||
        !sql_sum(store, "SELECT seq AS sum FROM sqlite_sequence WHERE name = 'peers'",
                 &last_peer_id, err))
        return false;
    if (!before)
        seal_keys(store->pool, json_object_get(after, "shares"));
    const struct difference all = {store->pool, own, NULL, before, after};
    return save_table(&all, "host", save_host, err) && save_table(&all, "peers", save_peer, err) &&
           save_table(&all, "shares", save_share, err) &&
           link_run(store->pool, "UPDATE guestroom SET revision = revision + 1, last_peer_id = ?",
                    SQL_VALUES(sql_integer((int64_t)last_peer_id)), err) &&
           sql_run(store, "REPLACE INTO facts VALUES (" OWN_FACT ", ?)", SQL_VALUES(sql_json(own)),
                   err);
}

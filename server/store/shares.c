#include "server/store/shares.h"

#include "base/text.h"
#include "server/store/log.h"
#include "server/store/pool_internal.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

/* Tells store_scrub, in whichever process, if the share has a key other than `kept`. */
static bool note_dropped_key(struct store *store, const char *name, const char *kept,
                             struct error *err) {
    return sql_run(store,
                   "REPLACE INTO facts SELECT " KEY_DROPPED_FACT ", revision FROM host, shares"
                   " WHERE name = ? AND key <> coalesce(?, '')",
                   SQL_VALUES(sql_text(name), sql_text(kept)), err);
}

bool shares_put(struct store *store, const struct share *share, struct error *err) {
    AUTO_JSON json_t *models = json_from_strings(&share->models);
    const char *kind = share_kind_name(share->kind);
    AUTO_FREE char *key =
        store->pool ? share_key_seal(store->pool, share->name, share->base_url, share->key)
                    : text_copy(share->key);
    if (!store_begin_change(store, err))
        return false;
    bool put = note_dropped_key(store, share->name, key, err) &&
               sql_run(store, "REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       SQL_VALUES(sql_text(share->name), sql_text(kind),
                                  sql_integer(share->enabled), sql_text(share->path),
                                  sql_text(model_api_name(share->api)), sql_text(share->base_url),
                                  sql_text(key), sql_integer(share->login), sql_json(models)),
                       err);
    if (put)
        log_add(store, "setting", NULL,
                json_pack("{sO sb}", "models", models, "login", share->login), "%s %s %s", kind,
                share->name, share->enabled ? "shared" : "switched off");
    return store_end_change(store, put, err);
}

bool shares_get(struct store *store, const char *name, struct share *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_setting_row(store, "SELECT * FROM shares WHERE name = ?", name, &row, err))
        return false;
    if (!row)
        return error_set(err, ERROR_NOT_FOUND, "\"%s\" is not shared", name);
    enum model_api api = API_NONE;
    if (!model_api_parse(json_get_text(row, "api"), &api))
        return error_set(err, ERROR_CORRUPT_STATE, "the share %s is damaged; share it again", name);
    const char *base_url = json_get_text(row, "base_url");
    const char *key = json_get_text(row, "key");
    *out = (struct share){
        .name = text_copy(name),
        .kind = text_equal(json_get_text(row, "kind"), "agent") ? SHARE_AGENT : SHARE_PROVIDER,
        .enabled = json_get_flag(row, "enabled"),
        .path = text_copy(json_get_text(row, "path")),
        .api = api,
        .base_url = text_copy(base_url),
        .key = store->pool ? share_key_open(store->pool, name, base_url, key) : text_copy(key),
        .login = json_get_flag(row, "login"),
    };
    json_get_strings(row, "models", &out->models);
    return true;
}

bool shares_remove(struct store *store, const char *name, struct error *err) {
    if (!store_begin_change(store, err))
        return false;
    AUTO_SHARE struct share share = {0};
    bool gone =
        shares_get(store, name, &share, err) && note_dropped_key(store, name, NULL, err) &&
        sql_run(store, "DELETE FROM shares WHERE name = ?", SQL_VALUES(sql_text(name)), err);
    if (gone)
        log_add(store, "setting", NULL, NULL, "%s unshared", name);
    return store_end_change(store, gone, err);
}

bool shares_list(struct store *store, json_t **out, struct error *err) {
    if (!sql_rows(store,
                  "SELECT name, kind, enabled, path, api, base_url, key IS NOT NULL AS has_key,"
                  " login, models FROM shares ORDER BY name",
                  NULL, out, err))
        return false;
    for (size_t i = 0; i < json_array_size(*out); i++) {
        json_t *row = json_array_get(*out, i);
        json_object_set_new(row, "has_key", json_boolean(json_get_integer(row, "has_key")));
    }
    return true;
}

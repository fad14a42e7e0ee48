#include "server/store/settings.h"

#include "base/text.h"
#include "server/store/log.h"
#include "server/store/peers.h"
#include "server/store/shares.h"
#include "server/store/sql_internal.h"

static const char *const layer_names[] = {[LAYER_POLICY] = "policy", [LAYER_LIMITS] = "limits"};

bool settings_sharing(struct store *store, bool *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_setting_row(store, "SELECT sharing FROM host", NULL, &row, err))
        return false;
    *out = json_get_flag(row, "sharing");
    return true;
}

bool settings_set_sharing(struct store *store, bool on, struct error *err) {
    if (!store_begin_change(store, err))
        return false;
    bool set = sql_run(store, "UPDATE host SET sharing = ?", SQL_VALUES(sql_integer(on)), err);
    if (set)
        log_add(store, "setting", NULL, NULL, "sharing switched %s", on ? "on" : "off");
    return store_end_change(store, set, err);
}

bool settings_layer(struct store *store, enum layer_kind kind, const char *peer, json_t **out,
                    struct error *err) {
    AUTO_JSON json_t *row = NULL;
    bool read = peer ? sql_setting_row(store, "SELECT policy, limits FROM peers WHERE name = ?",
                                       peer, &row, err)
                     : sql_setting_row(store, "SELECT policy, limits FROM host", NULL, &row, err);
    if (!read)
        return false;
    if (!row && peer)
        return peers_unknown(peer, err);
    json_t *layer = json_object_get(row, layer_names[kind]);
    if (!json_is_object(layer))
        return error_set(err, ERROR_CORRUPT_STATE, "the stored %s can't be read",
                         layer_names[kind]);
    *out = json_incref(layer);
    return true;
}

static bool read_layers(struct store *store, enum layer_kind kind, const char *peer,
                        json_t **of_host, json_t **of_peer, struct error *err) {
    return settings_layer(store, kind, NULL, of_host, err) &&
           (!peer || settings_layer(store, kind, peer, of_peer, err));
}

bool settings_policy(struct store *store, const char *peer, struct policy *out, struct error *err) {
    AUTO_JSON json_t *of_host = NULL;
    AUTO_JSON json_t *of_peer = NULL;
    if (!read_layers(store, LAYER_POLICY, peer, &of_host, &of_peer, err))
        return false;
    *out = policy_default();
    policy_add_layer(out, of_host);
    policy_add_layer(out, of_peer);
    return true;
}

bool settings_limits(struct store *store, const char *peer, struct limits *out, struct error *err) {
    AUTO_JSON json_t *of_host = NULL;
    AUTO_JSON json_t *of_peer = NULL;
    if (!read_layers(store, LAYER_LIMITS, peer, &of_host, &of_peer, err))
        return false;
    *out = limits_default();
    limits_add_layer(out, of_host);
    limits_add_layer(out, of_peer);
    return true;
}

static bool write_layer(struct store *store, enum layer_kind kind, const char *peer,
                        const json_t *layer, struct error *err) {
    if (peer)
        return sql_run(store,
                       kind == LAYER_POLICY ? "UPDATE peers SET policy = ? WHERE name = ?"
                                            : "UPDATE peers SET limits = ? WHERE name = ?",
                       SQL_VALUES(sql_json(layer), sql_text(peer)), err);
    return sql_run(
        store, kind == LAYER_POLICY ? "UPDATE host SET policy = ?" : "UPDATE host SET limits = ?",
        SQL_VALUES(sql_json(layer)), err);
}

/* "preset hardened, timeout 10m" */
static char *describe_change(const json_t *change) {
    AUTO_STRINGS struct string_list parts = {0};
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)change, field, value) {
        AUTO_FREE char *written = json_to_text(value);
        string_list_format(&parts, "%s %s", field,
                           json_is_null(value)      ? "reset"
                           : json_is_boolean(value) ? json_is_true(value) ? "on" : "off"
                           : json_is_string(value)  ? json_string_value(value)
                                                    : written);
    }
    return change ? string_list_join(&parts, ", ") : text_copy("reset");
}

/* A slip in a name would shut the peer out. Those that were listed before may have gone since. */
static bool check_allowed(struct store *store, const char *peer, const json_t *layer,
                          const struct string_list *listed_before, struct error *err) {
    if (!peer && (json_object_get(layer, "shares") || json_object_get(layer, "models")))
        return error_set(err, ERROR_USAGE,
                         "shares and models are chosen for one peer, with --peer NAME; for "
                         "everyone, use `guestroom share NAME --models` and `guestroom unshare`");
    AUTO_STRINGS struct string_list names = {0};
    json_get_strings(layer, "shares", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_SHARE struct share share = {0};
        if (!string_list_has(listed_before, names.items[i]) &&
            !shares_get(store, names.items[i], &share, err))
            return err->code == ERROR_NOT_FOUND &&
                   error_set(err, ERROR_NOT_FOUND, "%s; `guestroom share` lists what is",
                             err->message);
    }
    return true;
}

static bool change_layer(struct store *store, enum layer_kind kind, const char *peer,
                         const json_t *change, struct error *err) {
    AUTO_JSON json_t *layer = NULL;
    if (!settings_layer(store, kind, peer, &layer, err))
        return false;
    AUTO_STRINGS struct string_list shares_before = {0};
    json_get_strings(layer, "shares", &shares_before);
    if (!change)
        json_object_clear(layer);
    else if (kind == LAYER_POLICY ? !policy_layer_change(layer, change, err)
                                  : !limits_layer_change(layer, change, peer != NULL, err))
        return false;
    if (!check_allowed(store, peer, layer, &shares_before, err) ||
        !write_layer(store, kind, peer, layer, err))
        return false;
    AUTO_FREE char *description = describe_change(change);
    log_add(store, "setting", peer, json_pack("{sO}", layer_names[kind], layer), "%s: %s",
            layer_names[kind], description);
    return true;
}

bool settings_change(struct store *store, enum layer_kind kind, const char *peer,
                     const json_t *change, struct error *err) {
    return store_begin_change(store, err) &&
           store_end_change(store, change_layer(store, kind, peer, change, err), err);
}

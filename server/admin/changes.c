/* Changes to a policy or to limits, and how an amount in one would be read. A message about one
 * field starts with that field's name and a colon, so that the page can show it there. */
#include "server/admin/admin_internal.h"

#include "base/os/system.h"
#include "base/text.h"
#include "policy/calendar.h"
#include "sandbox/toolchains/toolchains.h"
#include "server/http/reply.h"
#include "server/store/settings.h"

static enum unit unit_of(const char *name) {
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (text_equal(name, limit_fields[i].name))
            return limit_fields[i].unit;
    return text_equal(name, "timeout") ? UNIT_SECONDS : UNIT_COUNT;
}

/* A command takes a bare number for seconds or bytes. Nobody means that in a box that showed "24 h"
 * or "4 GB". What the parser refuses is left for it to explain. */
static bool check_is_plain(const char *name, const char *typed, struct error *err) {
    enum unit unit = unit_of(name);
    int64_t amount = 0;
    if (!typed || (unit != UNIT_SECONDS && unit != UNIT_BYTES) ||
        !amount_parse(typed, unit, &amount, err))
        return true;
    if (amount == 0 && strchr(typed, '0'))
        return error_set(err, ERROR_USAGE,
                         "%s: 0 could mean nothing or no limit; write `unlimited` to lift it",
                         name);
    AUTO_FREE char *lower = text_lower(text_copy(typed));
    return strpbrk(lower, "abcdefghijklmnopqrstuvwxyz") ||
           error_set(err, ERROR_USAGE, "%s: %s of what? Add a unit", name, typed);
}

static bool check_units(json_t *change, struct error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (change, name, value)
        if (!check_is_plain(name, json_string_value(value), err))
            return false;
    return true;
}

/* The host's number counts everyone's runs, so a higher one for a peer would do nothing. */
static bool check_runs_at_once(struct store *store, const json_t *layer, struct error *err) {
    const json_t *own = json_object_get(layer, "runs_at_once");
    struct limits host;
    if (!settings_limits(store, NULL, &host, err))
        return false;
    if (!own || host.runs_at_once == 0 ||
        (json_integer_value(own) > 0 && json_integer_value(own) <= host.runs_at_once))
        return true;
    return error_set(err, ERROR_USAGE,
                     "runs_at_once: all peers together get %s at once; raise that first, under "
                     "Quotas and limits",
                     amount_show(host.runs_at_once, UNIT_COUNT).text);
}

/* Puts the values, as they would be stored, into `read`. */
static bool read_limits(struct store *store, const char *peer, json_t *change, json_t *read,
                        struct error *err) {
    return check_units(change, err) && limits_layer_change(read, change, peer != NULL, err) &&
           (!peer || check_runs_at_once(store, read, err));
}

static bool save_limits(struct store *store, const char *peer, json_t *change, struct error *err) {
    AUTO_JSON json_t *read = json_object();
    return json_object_size(change) == 0 ||
           (read_limits(store, peer, change, read, err) &&
            settings_change(store, LAYER_LIMITS, peer, change, err));
}

/* A step names what to "add" to a list and what to "remove", and leaves the rest as it is now. */
static void take_list_change(const json_t *step, const json_t *layer, const char *list,
                             json_t *change) {
    AUTO_STRINGS struct string_list items = {0};
    AUTO_STRINGS struct string_list removed = {0};
    json_get_strings(layer, list, &items);
    size_t had = items.count;
    json_get_strings(json_object_get(step, "add"), list, &items);
    json_get_strings(json_object_get(step, "remove"), list, &removed);
    AUTO_JSON json_t *kept = json_array();
    for (size_t i = 0; i < items.count; i++)
        if (!string_list_has(&removed, items.items[i]))
            json_array_append_new(kept, json_text(items.items[i]));
    if (items.count > had || removed.count > 0)
        json_object_set(change, list, json_array_size(kept) > 0 ? kept : json_null());
}

/* Adds to `change` what the step does to `layer`. */
static bool read_step(struct store *store, const json_t *step, const json_t *layer, json_t *change,
                      struct error *err) {
    json_object_update(change, json_object_get(step, "change"));
    take_list_change(step, layer, "allowed_hosts", change);
    take_list_change(step, layer, "tools", change);
    return check_units(change, err) &&
           (toolchains_check_change(change, layer, store_folder(store), err) ||
            error_prefix(err, "tools"));
}

static bool save_step(struct store *store, const char *peer, const json_t *step,
                      struct error *err) {
    AUTO_JSON json_t *layer = NULL;
    AUTO_JSON json_t *change = json_object();
    return settings_layer(store, LAYER_POLICY, peer, &layer, err) &&
           read_step(store, step, layer, change, err) &&
           (json_object_size(change) == 0 ||
            settings_change(store, LAYER_POLICY, peer, change, err));
}

static bool change_layer(struct request *request, enum layer_kind kind, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    if (!admin_read_scoped(request, &body, err))
        return false;
    const char *peer = json_get_text(body, "peer");
    json_t *change = json_object_get(body, "change");
    bool changes_list =
        kind == LAYER_POLICY && (json_object_get(body, "add") || json_object_get(body, "remove"));
    if (!json_is_object(change) && !json_is_null(change) && !changes_list)
        return admin_refuse_field("change", "an object, or null to reset", err);
    if (!store_begin_change(store, err))
        return false;
    bool changed = json_is_null(change)   ? settings_change(store, kind, peer, NULL, err)
                   : kind == LAYER_POLICY ? save_step(store, peer, body, err)
                                          : save_limits(store, peer, change, err);
    return store_end_change(store, changed, err) && admin_reply_done(request);
}

bool admin_change_policy(struct request *request, struct error *err) {
    return change_layer(request, LAYER_POLICY, err);
}

bool admin_change_limits(struct request *request, struct error *err) {
    return change_layer(request, LAYER_LIMITS, err);
}

/* The peer's layer as it is stored, and as it would be after the body's "steps". */
static bool draft_layer(struct store *store, const json_t *body, json_t **stored, json_t **draft,
                        struct error *err) {
    const char *peer = json_get_text(body, "peer");
    const json_t *steps = json_object_get(body, "steps");
    if (!peer)
        return admin_refuse_field("peer", "text", err);
    if (!settings_layer(store, LAYER_POLICY, peer, stored, err))
        return false;
    *draft = json_deep_copy(*stored);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        AUTO_JSON json_t *change = json_object();
        if (!read_step(store, json_array_get(steps, i), *draft, change, err) ||
            !policy_layer_change(*draft, change, err))
            return false;
    }
    return true;
}

bool admin_preview_peer(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *stored = NULL;
    AUTO_JSON json_t *draft = NULL;
    AUTO_POLICY struct policy of_host = {0};
    if (!request_json(request, &body, err) || !draft_layer(store, body, &stored, &draft, err) ||
        !settings_policy(store, NULL, &of_host, err))
        return false;
    AUTO_JSON json_t *peer = json_pack("{sO}", "policy", draft);
    admin_describe_peer(store, &of_host, NULL, peer);
    return reply_json(request, 200, peer);
}

/* Only the outcome is stored and logged, since the steps on the way never held. */
static bool save_steps(struct store *store, const json_t *body, struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    AUTO_JSON json_t *change = NULL;
    if (!draft_layer(store, body, &stored, &change, err))
        return false;
    const char *field = NULL;
    json_t *before = NULL;
    json_object_foreach (stored, field, before)
        if (json_equal(before, json_object_get(change, field)))
            json_object_del(change, field);
        else if (!json_object_get(change, field))
            json_object_set_new(change, field, json_null());
    return json_object_size(change) == 0 ||
           settings_change(store, LAYER_POLICY, json_get_text(body, "peer"), change, err);
}

static bool read_expiry(const char *typed, int64_t *out_ms, struct error *err) {
    return expiry_parse(typed, os_now_ms(), out_ms, err) || error_prefix(err, "expires");
}

bool admin_change_peer(struct request *request, struct error *err) {
    struct store *store = request->service->store;
    AUTO_JSON json_t *body = NULL;
    if (!request_json(request, &body, err) || !store_begin_change(store, err))
        return false;
    const char *peer = json_get_text(body, "peer");
    const char *expires = json_get_text(body, "expires");
    int64_t expires_ms = 0;
    bool saved = save_steps(store, body, err) &&
                 save_limits(store, peer, json_object_get(body, "limits"), err) &&
                 (!expires || (read_expiry(expires, &expires_ms, err) &&
                               peers_set_expiry(store, peer, expires_ms, err)));
    return store_end_change(store, saved, err) && admin_reply_done(request);
}

/* Sets the field `name` of `read`. */
static bool read_amount(struct store *store, const json_t *body, const char *name, json_t *read,
                        struct error *err) {
    const char *typed = json_get_text(body, "text");
    const char *unit = json_get_text(body, "unit");
    int64_t number = 0;
    if (text_equal(unit, "time"))
        return read_expiry(typed, &number, err) &&
               json_object_set_new(read, name, json_integer(number)) == 0;
    if (text_equal(unit, "rate"))
        return rate_parse(typed, &number, err) &&
               json_object_set_new(read, name, json_dollars(number)) == 0;
    AUTO_JSON json_t *change = json_pack("{ss}", name, typed);
    if (text_equal(name, "timeout"))
        return check_units(change, err) && policy_layer_change(read, change, err);
    return read_limits(store, json_get_text(body, "peer"), change, read, err);
}

bool admin_read_amount(struct request *request, struct error *err) {
    AUTO_JSON json_t *body = NULL;
    AUTO_JSON json_t *read = json_object();
    if (!admin_read_named(request, &body, err))
        return false;
    if (!json_get_text(body, "text"))
        return admin_refuse_field("text", "text", err);
    const char *name = json_get_text(body, "name");
    if (!read_amount(request->service->store, body, name, read, err))
        return false;
    AUTO_JSON json_t *answer = json_pack("{sO?}", "value", json_object_get(read, name));
    return reply_json(request, 200, answer);
}

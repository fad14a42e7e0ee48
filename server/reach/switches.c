#include "server/reach/switches.h"

#include "base/text.h"
#include "policy/host_rule.h"
#include "server/instance.h"
#include "server/reach/way_state.h"
#include "server/store/facts.h"
#include "server/store/log.h"

enum { SSH_PORT = 22 };

static const char *const flag_facts[] = {
    [WAY_TUNNEL] = "via_flag", [WAY_ROUTER] = "open_port_flag"};

const char *way_name(enum way way) {
    return way == WAY_TUNNEL ? "via" : "open_port";
}

static bool is_user_name(const char *name) {
    AUTO_FREE char *lower = text_lower(text_copy(name));
    return *lower != '\0' && *lower != '-' &&
           lower[strspn(lower, "abcdefghijklmnopqrstuvwxyz0123456789._-@")] == '\0';
}

bool via_target_parse(const char *typed, struct via_target *out, struct error *err) {
    AUTO_FREE char *user = text_trim(text_copy(typed));
    char *at = strrchr(user, '@');
    const char *place = at ? at + 1 : user;
    struct authority server;
    struct authority usual;
    if (at)
        *at = '\0';
    if (!authority_parse(DEFAULT_LISTEN_ADDRESS, &usual) || !authority_parse(place, &server) ||
        *place == '-' || (at && (!is_user_name(user) || strlen(user) >= sizeof out->user)))
        return error_set(err, ERROR_BAD_REQUEST,
                         "\"%s\" is not [USER@]SERVER:PORT, such as me@example.com:7443", typed);
    if (server.port == SSH_PORT)
        return error_set(err, ERROR_BAD_REQUEST,
                         "the port is the one that peers will call, such as 7443, and not SSH's "
                         "own, which comes from ~/.ssh/config");
    *out = (struct via_target){.port = server.port ? server.port : usual.port};
    text_store(out->user, sizeof out->user, at ? user : "");
    AUTO_FREE char *as_typed = text_copy_part(place, strcspn(place, ":"));
    text_store(out->server, sizeof out->server, strchr(server.host, ':') ? server.host : as_typed);
    return true;
}

bool via_setting_read(const char *typed, char **out, struct error *err) {
    struct via_target target;
    bool on = false;
    if (!text_is_empty(typed) && !text_equal_loosely(typed, "none") &&
        !switch_parse(typed, &on, err)) {
        if (!via_target_parse(typed, &target, err))
            return false;
        bool is_ipv6 = strchr(target.server, ':');
        *out = text_format("%s%s%s%s%s:%u", target.user, *target.user ? "@" : "",
                           is_ipv6 ? "[" : "", target.server, is_ipv6 ? "]" : "", target.port);
        return true;
    }
    if (on)
        return error_set(err, ERROR_BAD_REQUEST, "name the server, as in me@example.com:7443");
    *out = text_copy(WAY_OFF);
    return true;
}

bool reach_switch(struct store *store, enum way way, bool with_flag, char **out,
                  struct error *err) {
    AUTO_FREE char *flag = NULL;
    AUTO_FREE char *stored = NULL;
    if ((with_flag && !facts_get(store, flag_facts[way], &flag, err)) ||
        !facts_get(store, way_name(way), &stored, err))
        return false;
    *out = text_copy(!text_is_empty(flag) ? flag : stored ? stored : WAY_OFF);
    return true;
}

bool reach_switch_override(struct store *store, enum way way, const char *setting,
                           struct error *err) {
    AUTO_FREE char *old = NULL;
    return facts_get(store, flag_facts[way], &old, err) &&
           ((!setting && text_is_empty(old)) ||
            facts_set(store, flag_facts[way], setting ? setting : "", err));
}

/* A way that works is left alone. Any other is marked as starting, so the server tries at once. */
static bool ask_anew(struct store *store, enum way way, const char *setting, struct error *err) {
    AUTO_FREE char *old = NULL;
    struct way_state state;
    if (!reach_switch(store, way, true, &old, err) ||
        !way_state_load(store, way, setting, &state, err))
        return false;
    struct way_state restarted = way_state_restarted(&state);
    return text_equal(setting, WAY_OFF) || (text_equal(old, setting) && state.phase == WAY_UP) ||
           way_state_save(store, way, setting, &restarted, err);
}

static bool set_switch(struct store *store, enum way way, const char *setting, struct error *err) {
    if (!ask_anew(store, way, setting, err) || !facts_set(store, way_name(way), setting, err) ||
        !reach_switch_override(store, way, NULL, err))
        return false;
    log_add(store, "setting", NULL, NULL, "%s: %s", way == WAY_TUNNEL ? "via" : "open-port",
            setting);
    return true;
}

bool reach_switches_change(struct store *store, const json_t *change, struct error *err) {
    const json_t *open_port = json_object_get(change, way_name(WAY_ROUTER));
    const json_t *via = json_object_get(change, way_name(WAY_TUNNEL));
    AUTO_FREE char *target = NULL;
    if (json_object_size(change) != (size_t)(open_port != NULL) + (via != NULL) ||
        (open_port && !json_is_boolean(open_port)) ||
        (via && !json_is_string(via) && !json_is_null(via)))
        return error_set(err, ERROR_BAD_REQUEST,
                         "give \"open_port\" as true or false, \"via\" as a text or null, or both");
    if ((via && !via_setting_read(json_string_value(via), &target, err)) ||
        !store_begin_change(store, err))
        return false;
    bool set = (!via || set_switch(store, WAY_TUNNEL, target, err)) &&
               (!open_port ||
                set_switch(store, WAY_ROUTER, json_is_true(open_port) ? "on" : WAY_OFF, err));
    return store_end_change(store, set, err);
}

#include "server/reach/status.h"

#include "auth/host_url.h"
#include "base/text.h"
#include "sandbox/probe/machine.h"
#include "server/instance.h"
#include "server/reach/interfaces.h"
#include "server/reach/way_state.h"
#include "server/store/facts.h"
#include "server/store/pool/directory.h"

bool reach_listen_address(struct store *store, char **out, struct error *err) {
    AUTO_FREE char *last = NULL;
    if (!facts_get(store, FACT_LISTEN_ADDRESS, &last, err))
        return false;
    *out = text_copy(last ? last : DEFAULT_LISTEN_ADDRESS);
    return true;
}

static json_t *address_of(const char *url, const char *kind, const char *reach, const char *how) {
    return json_pack("{so ss so so}", "url", json_text(url), "kind", kind, "reach",
                     json_text(reach), "how", json_text(how));
}

static json_t *describe_host(const char *url, const char *kind, const char *host) {
    struct reach reach = reach_describe(host);
    return address_of(url, kind, reach.who, reach.how);
}

json_t *reach_describe_url(const json_t *status, const char *url) {
    const json_t *known = json_object_get(status, "addresses");
    for (size_t i = 0; i < json_array_size(known); i++)
        if (text_equal(json_get_text(json_array_get(known, i), "url"), url))
            return json_incref(json_array_get(known, i));
    struct authority authority;
    return describe_host(url, "given", host_url_split(url, &authority) ? authority.host : "");
}

/* Behind the NAT of WSL2 or of a container, an address is not what it seems. */
static const char *doubt_about_interfaces(void) {
    struct machine machine = machine_read("/");
    if (machine.in_container)
        return "It is a container's address. Others can call it only if the container shares the "
               "machine's network.";
    return machine.wsl == WSL_2 ? "It is WSL2's address. Other machines can call it only with "
                                  "networkingMode=mirrored in .wslconfig."
                                : NULL;
}

static bool add_interfaces(struct store *store, size_t room, json_t *addresses, struct error *err) {
    AUTO_FREE char *listen_address = NULL;
    struct authority own;
    if (!reach_listen_address(store, &listen_address, err))
        return false;
    if (!authority_parse(listen_address, &own))
        return error_set(err, ERROR_USAGE, "cannot make a URL of %s; give --url", listen_address);
    AUTO_STRINGS struct string_list hosts = {0};
    reach_list_hosts(own.host, &hosts);
    for (size_t i = 0; i < hosts.count && i < room; i++) {
        AUTO_FREE char *url = host_url_make(hosts.items[i], own.port);
        bool is_private = text_equal(reach_describe(hosts.items[i]).who, REACH_LOCAL);
        const char *doubt = is_private ? doubt_about_interfaces() : NULL;
        json_array_append_new(addresses, doubt ? address_of(url, "interface", REACH_LOCAL, doubt)
                                               : describe_host(url, "interface", hosts.items[i]));
    }
    return true;
}

static json_t *text_or_null(const char *text) {
    return json_text(text_is_empty(text) ? NULL : text);
}

static json_t *setting_to_json(enum way way, const char *setting) {
    bool on = !text_equal(setting, WAY_OFF);
    return way == WAY_ROUTER ? json_boolean(on) : json_text(on ? setting : NULL);
}

/* An address that is down goes to `doubtful`. It stays in invites, since it may come back. */
static bool add_way(struct store *store, enum way way, bool running, json_t *status,
                    json_t *doubtful, struct error *err) {
    AUTO_FREE char *setting = NULL;
    AUTO_FREE char *stored = NULL;
    struct way_state state = {0};
    if (!reach_switch(store, way, running, &setting, err) ||
        !reach_switch(store, way, false, &stored, err))
        return false;
    bool on = !text_equal(setting, WAY_OFF);
    if (on && !way_state_load(store, way, setting, &state, err))
        return false;
    const char *phase = running ? way_phase_name(state.phase) : "stopped";
    json_object_set_new(status, way_name(way),
                        json_pack("{so so ss so so so}", way == WAY_ROUTER ? "on" : "target",
                                  setting_to_json(way, setting), "stored",
                                  setting_to_json(way, stored), "state", on ? phase : "off", "url",
                                  text_or_null(state.url), "message",
                                  text_or_null(running ? state.message : NULL), "remedy",
                                  text_or_null(running ? state.remedy : NULL)));
    if (*state.url == '\0')
        return true;

    const char *kind = way == WAY_ROUTER ? "router" : "tunnel";
    json_t *addresses = json_object_get(status, "addresses");
    if (state.phase == WAY_FAILED)
        json_array_append_new(
            doubtful, address_of(state.url, kind, NULL, "It did not work when it was last tried."));
    else if (running && state.phase == WAY_UP)
        json_array_append_new(
            addresses,
            address_of(state.url, kind, reach_describe(state.address).who, state.message));
    else
        json_array_append_new(
            addresses,
            address_of(state.url, kind, NULL, "It is the address from the server's last run."));
    return true;
}

static const char *advise(const json_t *status) {
    const json_t *addresses = json_object_get(status, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const char *reach = json_get_text(json_array_get(addresses, i), "reach");
        if (!reach || text_equal(reach, REACH_INTERNET))
            return NULL;
    }
    for (enum way way = 0; way < WAY_COUNT; way++) {
        const char *state = json_get_text(json_object_get(status, way_name(way)), "state");
        if (text_equal(state, "stopped"))
            return "The address for the internet is known only once `guestroom serve` has run. "
                   "Invite peers on other networks after that.";
        if (!text_equal(state, "off"))
            return NULL;
    }
    return "No address is good for the internet. For a peer on another network, ask your router "
           "for a port with `guestroom reach --open-port on`, or go through a server that you can "
           "log in to with `guestroom reach --via USER@SERVER:7443`.";
}

static bool describe(struct store *store, bool running, json_t **out, struct error *err) {
    AUTO_JSON json_t *status = json_pack("{s[]}", "addresses");
    AUTO_JSON json_t *doubtful = json_array();
    json_t *addresses = json_object_get(status, "addresses");
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (!add_way(store, way, running, status, doubtful, err))
            return false;
    size_t room = HOST_URLS_MOST - json_array_size(addresses) - json_array_size(doubtful);
    if (!add_interfaces(store, room, addresses, err))
        return false;
    json_array_extend(addresses, doubtful);
    json_object_set_new(status, "advice", json_text(advise(status)));
    *out = STEAL(status);
    return true;
}

static bool lead_to_pool(struct store *store, json_t *status, struct error *err) {
    AUTO_STRINGS struct string_list urls = {0};
    if (!directory_urls(store, &urls, err))
        return false;
    json_t *addresses = json_object_get(status, "addresses");
    if (urls.count > 0)
        json_array_clear(addresses);
    for (size_t i = 0; i < urls.count; i++) {
        json_t *address = reach_describe_url(NULL, urls.items[i]);
        json_object_set_new(address, "kind", json_string("pool"));
        json_object_set_new(address, "how", json_string("It is the pool's load balancer."));
        json_array_append_new(addresses, address);
    }
    json_object_set_new(status, "advice",
                        json_text(urls.count > 0 ? NULL
                                                 : "The pool has no address yet. Give that of its "
                                                   "load balancer with `guestroom pool url URL`."));
    return true;
}

bool reach_status(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *status = NULL;
    if (!describe(store, instance_is_running(store_folder(store)), &status, err) ||
        (store_is_pooled(store) && !lead_to_pool(store, status, err)))
        return false;
    *out = STEAL(status);
    return true;
}

bool reach_status_of_server(struct store *store, json_t **out, struct error *err) {
    return describe(store, true, out, err);
}

#include "gateway/proxy/egress.h"

#include "gateway/http/dial.h"
#include "gateway/proxy/address_guard.h"

enum { PARENT_PATIENCE_MS = 30 * 1000 };

static bool is_listed(const struct gateway_spec *spec, const struct authority *target) {
    return host_rules_allow(&spec->policy->allowed_hosts, target->host, target->port) ||
           (spec->agent_hosts && host_rules_allow(spec->agent_hosts, target->host, target->port));
}

static bool refuse(const struct authority *target, const char *cause, const char *detail,
                   struct error *err) {
    AUTO_FREE char *shown = authority_to_text(target);
    return error_set(err, ERROR_BLOCKED,
                     "%s %s%s; the host can allow it with `guestroom policy --allow-host %s`",
                     shown, cause, detail, shown);
}

/* The refusal does not give the address: a jail has no need of a map of the host's network. */
static bool check_public(const struct authority *target, const struct addresses *addresses,
                         struct error *err) {
    AUTO_FREE struct ip_range *local = NULL;
    size_t local_count = 0;
    if (!ip_local_ranges(&local, &local_count))
        return error_system(err, "cannot list the host's own networks, which must stay closed");
    for (size_t i = 0; i < addresses->count; i++) {
        const char *kind = address_guard(&addresses->items[i], local, local_count);
        if (kind)
            return refuse(target, "leads to ", kind, err);
    }
    return addresses->count > 0 || host_looks_public(target->host) ||
           refuse(target, "is not a public name", "", err);
}

static bool open_via_parent(const char *setting, const struct authority *target, bool tunnel,
                            struct egress *out, struct error *err) {
    struct addresses addresses;
    AUTO_SOCKET os_socket socket = NO_SOCKET;
    const struct authority *parent = &out->parent.authority;
    if (!parent_proxy_parse(setting, &out->parent, err))
        return false;
    if (!dial_resolve(parent->host, out->stream.stop, &addresses, err) ||
        !dial_connect(parent, &addresses, out->stream.stop, &socket, err))
        return error_prefix(err, "the host's own proxy is out of reach");

    struct socket_stream stream = {socket, out->stream.stop, PARENT_PATIENCE_MS};
    out->via_parent = !tunnel && !out->parent.is_socks;
    if (!out->via_parent && !parent_proxy_tunnel(&out->parent, &stream, target, err))
        return false;
    out->stream.socket = steal_socket(&socket);
    return true;
}

bool egress_open(const struct gateway_spec *spec, const struct authority *target, bool tunnel,
                 os_socket stop, struct egress *out, struct error *err) {
    *out = (struct egress){.stream = {NO_SOCKET, stop, WAIT_FOREVER}};
    bool listed = is_listed(spec, target);
    /* Before any lookup, since a name can itself carry data out. */
    if (!listed && !spec->policy->on[CONTROL_NETWORK])
        return refuse(target, "is not listed, and the network is off", "", err);

    const char *parent = parent_proxy_for(target, tunnel);
    struct addresses addresses = {0};
    if ((!listed || !parent) && !dial_resolve(target->host, stop, &addresses, err))
        return false;
    if (!listed && !check_public(target, &addresses, err))
        return false;
    return parent ? open_via_parent(parent, target, tunnel, out, err)
                  : dial_connect(target, &addresses, stop, &out->stream.socket, err);
}

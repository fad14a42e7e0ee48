/* gateway/proxy/egress.h: decides whether a jail may reach a host, and connects it if so. */
#pragma once

#include "gateway/gateway.h"
#include "gateway/http/parent_proxy.h"

struct egress {
    struct socket_stream stream;
    /* The other end is not the target, but the host's own HTTP proxy, which awaits a request. */
    bool via_parent;
    struct parent_proxy parent;
};

/* With `tunnel` the stream always leads to the target. ERROR_BLOCKED if the policy refuses it. The
 * caller closes the socket. */
MUST_CHECK bool egress_open(const struct gateway_spec *spec, const struct authority *target,
                            bool tunnel, os_socket stop, struct egress *out, struct error *err);

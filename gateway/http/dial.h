/* gateway/http/dial.h: looks a host up and connects to it, in waits that a gateway's stop cuts
 * short. */
#pragma once

#include "base/os/socket.h"
#include "policy/host_rule.h"

struct addresses {
    struct ip_address items[16];
    size_t count;
};

/* An unknown name is no failure: it has no addresses. */
MUST_CHECK bool dial_resolve(const char *host, os_socket stop, struct addresses *out,
                             struct error *err);
/* Connects to whichever of these addresses of `target` answers first, and to no other. */
MUST_CHECK bool dial_connect(const struct authority *target, const struct addresses *addresses,
                             os_socket stop, os_socket *out, struct error *err);

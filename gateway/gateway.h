/* gateway/gateway.h: a jail's only way out: model calls and the proxy, on one socket, for one run.
 */
#pragma once

#include "base/os/socket.h"
#include "gateway/model/call_account.h"
#include "policy/limits.h"
#include "policy/policy.h"
#include "policy/share.h"

/* Called from the gateway's threads, several at once. */
struct gateway_listener {
    /* `target` is "host:port", a route, a tool or "model call". The same may come again and again.
     */
    void (*blocked)(void *context, const char *target, const char *reason);
    /* The run can't go on: the host's key is refused, or the calls per run are used up. */
    void (*doomed)(void *context, const struct error *cause);
    void *context;
};

/* What it points to is borrowed until the gateway is closed. */
struct gateway_spec {
    /* Model calls go to its base URL; with API_NONE there is only the proxy. */
    const struct share *share;
    const struct policy *policy;
    const struct limits *limits;
    /* The vendor's hosts, as host rules, for an agent whose calls can't be brokered. */
    const struct string_list *agent_hosts;
    /* What the agent must present: as its API key, and as the proxy's password. */
    const char *key;
    /* The run's model calls so far, which it counts on. */
    _Atomic int64_t *calls;
    /* Only the jail can reach the listener, so the proxy asks for no password. */
    bool listener_is_private;
    struct gateway_listener listener;
    struct call_account account;
};

struct gateway;

/* Serves `jail_listener`, which it owns from now on, even if this fails. */
MUST_CHECK bool gateway_open(const struct gateway_spec *spec, os_socket jail_listener,
                             struct gateway **out, struct error *err);
/* Ends every connection at once, and calls no listener after it returns. Hands back the socket, on
 * which nothing is served until it is opened again. */
os_socket gateway_suspend(struct gateway *gateway);

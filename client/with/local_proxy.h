/* client/with/local_proxy.h: a provider of a host, as plain HTTP on loopback, for tools that can't
 * pin. It has a key of its own, so the tool never holds the peer's token, and the machine's other
 * users can't spend it. */
#pragma once

#include "client/remote/hosts.h"

struct local_proxy {
    /* Borrowed. */
    const struct host *host;
    char *provider_path;
    /* "http://127.0.0.1:PORT" */
    char *url;
    char *key;
    struct MHD_Daemon *daemon;
};

#define AUTO_LOCAL_PROXY AUTO(local_proxy_stop)

/* `out` must not move afterwards. */
MUST_CHECK bool local_proxy_start(const struct host *host, const char *provider,
                                  struct local_proxy *out, struct error *err);
void local_proxy_stop(struct local_proxy *proxy);

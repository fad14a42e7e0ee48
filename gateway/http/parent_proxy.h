/* gateway/http/parent_proxy.h: the proxy that the host itself is told to use, by the usual
 * variables. */
#pragma once

#include "gateway/http/socket_stream.h"
#include "gateway/http/url.h"

/* The value of https_proxy, http_proxy or all_proxy that applies, or NULL to connect directly, as
 * for loopback and for what no_proxy names. */
const char *parent_proxy_for(const struct authority *target, bool secure);
/* `list` is as in no_proxy: "*", names with all below them, addresses and ranges. */
bool no_proxy_covers(const char *list, const struct authority *target);

struct parent_proxy {
    struct authority authority;
    bool is_socks;
    /* Decoded; empty if there are none. */
    char user[256];
    char password[256];
};

/* The error never quotes `setting`, which may hold a password. */
MUST_CHECK bool parent_proxy_parse(const char *setting, struct parent_proxy *out,
                                   struct error *err);
/* Adds its Proxy-Authorization, if it needs one. */
void parent_proxy_add_header(const struct parent_proxy *proxy, struct string_list *headers);
/* Asks the proxy at the other end of `stream` to make it a tunnel to `target`. */
MUST_CHECK bool parent_proxy_tunnel(const struct parent_proxy *proxy, struct socket_stream *stream,
                                    const struct authority *target, struct error *err);

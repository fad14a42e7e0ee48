/* gateway/proxy/proxy_request.h: what a request to a proxy asks for, and what is passed on of it.
 */
#pragma once

#include "gateway/http/message.h"
#include "policy/host_rule.h"

struct proxy_target {
    struct authority authority;
    bool tunnel;
    /* Path and query, unless it is a tunnel. It points into the request, or is "/". */
    const char *path;
};

/* Takes CONNECT, and any other method with an http URL. */
MUST_CHECK bool proxy_target_parse(const struct http_request *request, struct proxy_target *out,
                                   struct error *err);
/* The password in its Proxy-Authorization; empty if there is none. */
char *proxy_password(const struct http_request *request);

/* Writes the first line of the request as it is passed on, with the whole URL for another proxy,
 * and adds its headers. Its Host is the target, whatever the client wrote. */
void proxy_forward_head(const struct http_request *request, const struct proxy_target *target,
                        bool to_proxy, struct buffer *line, struct string_list *headers);
/* Adds the headers that are not about one hop, and says that the connection will close. */
void proxy_copy_headers(const struct string_list *headers, struct string_list *out);

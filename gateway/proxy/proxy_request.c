#include "gateway/proxy/proxy_request.h"

#include "base/encoding.h"
#include "base/text.h"
#include "gateway/http/header_list.h"
#include "gateway/http/url.h"

static const char *const hop_headers[] = {
    "host", "connection", "keep-alive", "proxy-*", "expect", "upgrade", "te", NULL,
};

bool proxy_target_parse(const struct http_request *request, struct proxy_target *out,
                        struct error *err) {
    *out = (struct proxy_target){.tunnel = text_equal(request->method, "CONNECT"), .path = "/"};
    if (out->tunnel)
        return (authority_parse(request->target, &out->authority) && out->authority.port != 0) ||
               error_set(err, ERROR_BAD_REQUEST, "CONNECT takes HOST:PORT");

    struct url url;
    if (!url_parse(request->target, &url) || url.secure)
        return error_set(err, ERROR_BAD_REQUEST,
                         "the proxy takes an http:// URL; for anything else, use CONNECT");
    out->authority = url.authority;
    if (*url.rest != '\0')
        out->path = url.rest;
    return true;
}

char *proxy_password(const struct http_request *request) {
    const char *value = header_list_get(&request->headers, "proxy-authorization");
    AUTO_BUFFER struct buffer pair = {0};
    if (!text_starts_with_any_case(value, "Basic ") ||
        !base64_decode(value + strlen("Basic "), &pair))
        return text_copy("");
    const char *colon = strchr(buffer_text(&pair), ':');
    return text_copy(colon ? colon + 1 : "");
}

void proxy_copy_headers(const struct string_list *headers, struct string_list *out) {
    for (size_t i = 0; i < headers->count; i++)
        if (!header_is_among(headers->items[i], hop_headers))
            string_list_add(out, headers->items[i]);
    string_list_add(out, "Connection: close");
}

void proxy_forward_head(const struct http_request *request, const struct proxy_target *target,
                        bool to_proxy, struct buffer *line, struct string_list *headers) {
    struct authority authority = target->authority;
    if (authority.port == 80)
        authority.port = 0;
    AUTO_FREE char *host = authority_to_text(&authority);
    buffer_format(line, "%s ", request->method);
    if (to_proxy)
        buffer_format(line, "http://%s", host);
    buffer_format(line, "%s%s HTTP/1.%d\r\n", *target->path == '/' ? "" : "/", target->path,
                  request->is_http_1_0 ? 0 : 1);
    string_list_format(headers, "Host: %s", host);
    proxy_copy_headers(&request->headers, headers);
}

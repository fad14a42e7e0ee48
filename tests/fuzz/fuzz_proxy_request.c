/* Whatever a jail sends, a server gets one request, for the host that was checked. */
#include "base/text.h"
#include "gateway/http/header_list.h"
#include "gateway/model/model_headers.h"
#include "gateway/model/model_route.h"
#include "gateway/proxy/proxy_request.h"

static void check_forwarded(const struct http_request *request, const struct proxy_target *target) {
    AUTO_BUFFER struct buffer head = {0};
    AUTO_STRINGS struct string_list headers = {0};
    proxy_forward_head(request, target, true, &head, &headers);
    http_add_headers(&head, &headers);

    struct span bytes = {head.data, head.size};
    struct http_input input = {.from = reader_from_span(&bytes)};
    AUTO_HTTP_REQUEST struct http_request again = {0};
    struct proxy_target same;
    struct error err;
    if (!http_read_request(&input, &again, &err) || !proxy_target_parse(&again, &same, &err) ||
        input.ahead.size + bytes.size > 0 || again.length != request->length ||
        again.chunked != request->chunked || same.authority.port != target->authority.port ||
        !text_equal(same.authority.host, target->authority.host) ||
        header_list_get(&again.headers, "proxy-authorization"))
        abort();
}

static void check_routes(const struct http_request *request) {
    AUTO_STRINGS struct string_list keys = {0};
    model_keys_presented(&request->headers, request->target, &keys);
    for (enum model_api api = API_NONE; api <= API_GOOGLE; api++) {
        const struct share share = {.name = "fuzz", .api = api, .base_url = "http://h/base"};
        AUTO_ROUTE struct model_route route = {0};
        struct error err;
        if (model_route_find(&share, request->method, request->target, &route, &err) &&
            (!text_starts_with(route.url, "http://h/base/") || strstr(route.url, "/.") ||
             strpbrk(route.url, "#\\ ")))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct span bytes = {(const char *)data, size};
    struct http_input input = {.from = reader_from_span(&bytes)};
    AUTO_HTTP_REQUEST struct http_request request = {0};
    struct proxy_target target;
    struct error err;
    if (!http_read_request(&input, &request, &err))
        return 0;
    free(proxy_password(&request));
    check_routes(&request);
    /* Forwarding may lengthen a head past the limit of the check's own reader. */
    if (proxy_target_parse(&request, &target, &err) && !target.tunnel && size < 16 * 1024)
        check_forwarded(&request, &target);

    AUTO_BUFFER struct buffer body = {0};
    struct writer to_body = writer_to_buffer(&body);
    if (http_copy_body(&input, &request, &to_body, &err) && !request.chunked &&
        body.size != request.length)
        abort();
    return 0;
}

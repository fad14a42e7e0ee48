#include "server/http/exchange.h"

#include "base/os/system.h"
#include "base/text.h"
#include "server/http/acceptor.h"
#include "server/http/reply.h"

#include <microhttpd.h>

#define MOST_PLAIN_BODY_BYTES (64 * KB)
#define MOST_DROPPED_BYTES (4 * GB)
enum { LEAST_BYTES_PER_SECOND = 1000 };

static bool has_failed(const struct exchange *exchange) {
    return exchange->failure.code != ERROR_NONE;
}

/* What the route holds goes before the answer does, so a refusal leaves nothing behind. */
static void fail(struct exchange *exchange, const struct error *err) {
    exchange->failure = *err;
    request_keep(&exchange->request, NULL, NULL);
    request_drop_body(&exchange->request);
}

static bool open_route(struct exchange *exchange, const struct route *routes, struct error *err) {
    struct request *request = &exchange->request;
    if (!route_find(routes, request, &exchange->route, err))
        return false;
    const struct route *route = exchange->route;
    if (!route->admit)
        return error_set(err, ERROR_UNAUTHORIZED, "this route is closed");
    /* Even a peer that is refused this route has shown that it is no stranger. */
    bool admitted = route->admit(request, err);
    if (request->peer.id != 0 && !connection_assign(exchange->connection, request->peer.id, err))
        return false;
    return admitted && (!route->begin || route->begin(request, err));
}

static bool has_body(const struct request *request) {
    const char *length = request_header(request, "Content-Length");
    return request_header(request, "Transfer-Encoding") || (length && !text_equal(length, "0"));
}

bool exchange_begin(struct exchange *exchange, const struct route *routes) {
    exchange->request.most_body = MOST_PLAIN_BODY_BYTES;
    exchange->request.body_name = "request's body";
    struct error err = {0};
    if (!open_route(exchange, routes, &err))
        fail(exchange, &err);
    exchange->began_ms = os_steady_ms();
    return !has_failed(exchange) || !has_body(&exchange->request);
}

/* A byte now and then would otherwise hold an upload open for ever. */
static bool is_too_slow(const struct exchange *exchange, int64_t now) {
    int64_t grace = service_idle_ms(exchange->request.service);
    int64_t waited = now - exchange->began_ms - exchange->busy_ms;
    return grace > 0 && waited > grace &&
           exchange->request.received / LEAST_BYTES_PER_SECOND < (uint64_t)(waited - grace) / 1000;
}

bool exchange_receive(struct exchange *exchange, const char *bytes, size_t size) {
    int64_t start = os_steady_ms();
    exchange->request.received += size;
    struct error err;
    if (has_failed(exchange))
        exchange->dropped += size;
    else if (!request_receive(&exchange->request, bytes, size, &err))
        fail(exchange, &err);
    bool hopeless = is_too_slow(exchange, start) || exchange->dropped > MOST_DROPPED_BYTES;
    exchange->busy_ms += os_steady_ms() - start;
    return !hopeless;
}

static void refuse(struct exchange *exchange) {
    struct request *request = &exchange->request;
    const struct error *err = &exchange->failure;
    if (exchange->route && exchange->route->refuse)
        exchange->route->refuse(request, err);
    else
        reply_error(request, err);
    if (err->retry_after > 0) {
        AUTO_FREE char *seconds = text_format("%u", err->retry_after);
        reply_header(request, "Retry-After", seconds);
    }
    if (err->code == ERROR_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer");
}

/* A token may be replaced while a body arrives, or while the route waits. */
static bool handle(struct exchange *exchange, struct error *err) {
    struct request *request = &exchange->request;
    if (request->received > 0)
        store_revision(request->service->store);
    if (!request_check_token(request, err))
        return false;
    bool handled = exchange->route->handle(request, err);
    return request_check_token(request, err) && handled;
}

void exchange_answer(struct exchange *exchange) {
    struct error err = {0};
    if (!has_failed(exchange)) {
        if (handle(exchange, &err))
            return;
        fail(exchange, &err);
    }
    refuse(exchange);
}

void exchange_end(struct exchange *exchange) {
    struct request *request = &exchange->request;
    request_keep(request, NULL, NULL);
    if (request->response)
        MHD_destroy_response(request->response);
    request_drop_body(request);
    free(request->id);
}

#include "server/http/exchange.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/acceptor.h"
#include "server/http/reply.h"
#include "server/resume/kept.h"

#include <microhttpd.h>

#define MOST_PLAIN_BODY_BYTES (64 * KB)
#define MOST_DROPPED_BYTES (4 * GB)
enum { LEAST_BYTES_PER_SECOND = 1000, DROPPED_BEFORE_ANSWER = 64 * KB };

static bool has_failed(const struct exchange *exchange) {
    return exchange->failure.code != ERROR_NONE;
}

/* What the route holds goes before the answer does, so a refusal leaves nothing behind. */
static void fail(struct exchange *exchange, const struct error *err) {
    exchange->failure = *err;
    request_keep(&exchange->request, NULL, NULL);
    request_drop_body(&exchange->request);
}

static void exchange_free(void *state) {
    AUTO_FREE struct exchange *exchange = state;
    struct request *request = &exchange->request;
    request_keep(request, NULL, NULL);
    if (request->response)
        MHD_destroy_response(request->response);
    request_drop_body(request);
    kept_upload_close(&exchange->kept, 0, NULL);
    memory_free(request->short_reply);
    free(request->id);
}

static void start_signs(struct exchange *exchange, bool at_once) {
    signs_start(&exchange->signs, &exchange->request, at_once);
    signs_allow(&exchange->signs);
}

/* The parked exchange goes on, over the connection of the new one. */
static void adopt(struct exchange **owner, struct exchange *parked) {
    struct exchange *fresh = *owner;
    parked->connection = fresh->connection;
    parked->request.method = fresh->request.method;
    parked->request.path = fresh->request.path;
    parked->request.target = fresh->request.target;
    parked->request.connection = fresh->request.connection;
    parked->request.socket = fresh->request.socket;
    parked->request.tunnelled = fresh->request.tunnelled;
    parked->began_at = parked->request.received;
    parked->busy_ms = 0;
    signs_stop(&fresh->signs);
    exchange_free(fresh);
    start_signs(parked, false);
    *owner = parked;
}

static bool begin_or_resume(struct exchange **owner, struct error *err) {
    struct exchange *exchange = *owner;
    struct request *request = &exchange->request;
    /* The relay, which takes any method, borrows from its connection. */
    const char *key = request->peer.id != 0 && exchange->route->method
                          ? request_header(request, "Upload-Key")
                          : NULL;
    const char *offset = key ? request_header(request, "Upload-Offset") : NULL;
    AUTO_FREE char *line = key ? text_format("%s %s", request->method, request->target) : NULL;
    const struct kept_spec spec = {&request->peer, key, line, request->id, exchange->connection};
    if (!offset)
        return (!key || kept_upload_open(&spec, exchange, exchange_free, &exchange->kept, err)) &&
               (!exchange->route->begin || exchange->route->begin(request, err)) &&
               (!request->rerouted || request->rerouted->begin(request, err));
    void *parked = NULL;
    if (!*offset || offset[strspn(offset, "0123456789")])
        return error_set(err, ERROR_BAD_REQUEST, "Upload-Offset must be a number of bytes");
    if (!kept_upload_resume(&spec, strtoull(offset, NULL, 10), &parked, err))
        return false;
    adopt(owner, parked);
    return true;
}

static bool open_route(struct exchange **owner, const struct route *routes, struct error *err) {
    struct exchange *exchange = *owner;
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
    return admitted && (request->rerouted ? request->rerouted->begin(request, err)
                                          : begin_or_resume(owner, err));
}

static const struct route *route_of(const struct exchange *exchange) {
    return exchange->request.rerouted ? exchange->request.rerouted : exchange->route;
}

static bool has_body(const struct request *request) {
    const char *length = request_header(request, "Content-Length");
    return request_header(request, "Transfer-Encoding") || (length && !text_equal(length, "0"));
}

bool exchange_begin(struct exchange **owner, const struct route *routes) {
    struct exchange *exchange = *owner;
    start_signs(exchange, !exchange->connection->has_had_request);
    exchange->connection->has_had_request = true;
    exchange->request.most_body = MOST_PLAIN_BODY_BYTES;
    exchange->request.body_name = "request's body";
    struct error err = {0};
    if (!open_route(owner, routes, &err))
        fail(exchange, &err);
    exchange = *owner;
    exchange->began_ms = os_steady_ms();
    return !has_failed(exchange) || !has_body(&exchange->request);
}

/* A byte now and then would otherwise hold an upload open for ever. */
static bool is_too_slow(const struct exchange *exchange, int64_t now) {
    int64_t grace = exchange->request.service->idle_ms;
    int64_t waited = now - exchange->began_ms - exchange->busy_ms;
    uint64_t received = exchange->request.received - exchange->began_at;
    return grace > 0 && waited > grace &&
           received / LEAST_BYTES_PER_SECOND < (uint64_t)(waited - grace) / 1000;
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

bool exchange_is_in_vain(const struct exchange *exchange) {
    return exchange->dropped > DROPPED_BEFORE_ANSWER && !exchange->is_answered;
}

static void refuse(struct exchange *exchange) {
    struct request *request = &exchange->request;
    const struct error *err = &exchange->failure;
    const struct route *route = route_of(exchange);
    if (route && route->refuse)
        route->refuse(request, err);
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
    bool handled = route_of(exchange)->handle(request, err);
    return request_check_token(request, err) && handled;
}

/* A refusal that may not hold for another try is not given again. */
static bool may_repeat_answer(const struct exchange *exchange) {
    return !has_failed(exchange) ||
           (exchange->request.received > 0 && exchange->failure.code != ERROR_BUSY &&
            exchange->failure.code != ERROR_INTERRUPTED);
}

void exchange_answer(struct exchange *exchange) {
    struct request *request = &exchange->request;
    struct error err = {0};
    if (!has_failed(exchange) && !handle(exchange, &err))
        fail(exchange, &err);
    if (has_failed(exchange))
        refuse(exchange);
    exchange->is_answered = true;
    signs_stop(&exchange->signs);
    kept_upload_close(&exchange->kept, request->status,
                      may_repeat_answer(exchange) ? request->short_reply : NULL);
}

void exchange_end(struct exchange *exchange) {
    signs_stop(&exchange->signs);
    if (!exchange->kept || !kept_upload_park(exchange->kept, exchange->request.received))
        exchange_free(exchange);
}

#include "gateway/model/broker.h"

#include "base/text.h"
#include "gateway/http/header_list.h"
#include "gateway/model/model_call.h"
#include "gateway/model/model_error.h"
#include "gateway/model/model_headers.h"

#include <inttypes.h>

static bool check_key(const struct jail_connection *connection, const struct http_request *request,
                      const char *target, struct error *err) {
    AUTO_STRINGS struct string_list keys = {0};
    model_keys_presented(&request->headers, target, &keys);
    for (size_t i = 0; i < keys.count; i++)
        if (jail_connection_key_is_right(connection, keys.items[i]))
            return true;
    return error_set(err, ERROR_UNAUTHORIZED,
                     "this is not the run's key; use the one in the agent's environment");
}

static bool find_route(const struct jail_connection *connection, const struct http_request *request,
                       const char *target, struct model_route *out, struct error *err) {
    const struct share *share = connection->shared->spec.share;
    AUTO_FREE char *path = text_copy_part(target, strcspn(target, "?"));
    if (model_route_is_optional(path) || !share || share->api == API_NONE)
        return error_set(err, ERROR_NOT_FOUND, "the gateway has no model API at %.200s", path);
    if (!check_key(connection, request, target, err))
        return false;
    if (model_route_find(share, request->method, target, out, err))
        return true;
    AUTO_FREE char *route = text_format("%.16s %.200s", request->method, path);
    jail_connection_report_blocked(connection, route, err->message);
    return false;
}

static bool check_allowance(struct gateway_shared *shared, struct error *err) {
    const struct gateway_listener *listener = &shared->spec.listener;
    int64_t most = shared->spec.limits->calls_per_run;
    if (!limit_exceeded(most, (uint64_t)++ * shared->spec.calls))
        return true;
    error_format(err, ERROR_QUOTA,
                 "the agent used up the %" PRId64 " model calls that one run may make; split the "
                 "task, or ask the host to raise `guestroom limit --calls-per-run`",
                 most);
    listener->doomed(listener->context, err);
    return false;
}

static bool is_abandoned(void *context) {
    const struct jail_connection *connection = context;
    return socket_stream_is_stopped(&connection->stream) ||
           socket_is_hung_up(connection->stream.socket);
}

static void report_removed(void *connection, const char *tool) {
    jail_connection_report_blocked(connection, tool,
                                   "web search is off, so this hosted tool was removed");
}

/* The run, by a number that no peer has. */
static int64_t owner_of(const struct jail_connection *connection) {
    return -(int64_t)(uintptr_t)connection->shared;
}

static bool open_call(struct jail_connection *connection, const struct http_request *request,
                      const struct model_route *route, struct buffer *body, struct model_call **out,
                      struct error *err) {
    const struct gateway_spec *spec = &connection->shared->spec;
    const struct model_request call = {
        .share = spec->share,
        .web_search = spec->policy->on[CONTROL_WEB_SEARCH],
        .route = route,
        .headers = &request->headers,
        .body = body,
        .owner = owner_of(connection),
        .watch = {is_abandoned, connection, {connection->stream.socket, connection->stream.stop}},
        .removed = report_removed,
        .account = spec->account,
    };
    if (model_call_open(&call, out, err))
        return true;
    /* A key may be barred from the model list, and still do all that a run needs. */
    if (err->code == ERROR_HOST_KEY && route_spends_tokens(route->kind))
        spec->listener.doomed(spec->listener.context, err);
    if (err->code == ERROR_MODEL_NOT_ALLOWED || err->code == ERROR_POLICY ||
        err->code == ERROR_BLOCKED)
        jail_connection_report_blocked(connection, "model call", err->message);
    return false;
}

/* A reply that breaks off upstream breaks off here too, without its last chunk. */
static bool send_reply(struct jail_connection *connection, struct model_call *call, bool chunked) {
    const struct model_reply *reply = model_call_reply(call);
    AUTO_BUFFER struct buffer out = {0};
    struct error ignored;
    buffer_format(&out, "HTTP/1.1 %u %s\r\n%s\r\n", reply->status,
                  reply->status < 400 ? "OK" : "Error",
                  chunked ? "Transfer-Encoding: chunked" : "Connection: close");
    http_add_headers(&out, &reply->headers);
    for (size_t got = 1; socket_stream_send(&connection->stream, &out, &ignored);) {
        if (got == 0)
            return true;
        char bytes[16 * 1024];
        if (!model_call_read(call, bytes, sizeof bytes, &got, &ignored))
            return false;
        buffer_resize(&out, 0);
        (chunked ? http_add_chunk : buffer_add)(&out, bytes, got);
    }
    return false;
}

static void refuse(struct jail_connection *connection, const struct error *err) {
    AUTO_STRINGS struct string_list headers = {0};
    string_list_add(&headers, "Content-Type: application/json");
    if (err->retry_after > 0)
        string_list_format(&headers, "Retry-After: %u", err->retry_after);
    if (model_error_is_final(err))
        string_list_add(&headers, SHOULD_RETRY_HEADER ": false");
    AUTO_FREE char *status = text_format("%u Refused", model_error_status(err));
    AUTO_FREE char *body = model_error_body(err);
    jail_connection_end_with(connection, status, &headers, body);
}

bool broker_serve(struct jail_connection *connection, const struct http_request *request,
                  const char *target) {
    AUTO_ROUTE struct model_route route = {0};
    AUTO_HELD_BODY struct held_body body =
        held_body_for(&connection->shared->bodies, owner_of(connection));
    struct writer to_body = held_body_writer(&body);
    struct model_call *call = NULL;
    struct error err = {0};
    if (!find_route(connection, request, target, &route, &err) ||
        !held_body_expect(&body, request->length, &err) ||
        !jail_connection_copy_body(connection, request, &to_body, &err) ||
        !check_allowance(connection->shared, &err) ||
        !open_call(connection, request, &route, &body.bytes, &call, &err)) {
        if (err.code != ERROR_CANCELLED)
            refuse(connection, &err);
        return false;
    }
    bool sent = send_reply(connection, call, !request->is_http_1_0);
    model_call_close(call);
    return sent && !request->is_http_1_0 &&
           !text_equal_any_case(header_list_get(&request->headers, "connection"), "close");
}

#include "server/http/listener.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/acceptor.h"
#include "server/http/exchange.h"
#include "server/http/reply.h"
#include "server/resume/kept.h"

#include <errno.h>
#include <microhttpd.h>

enum {
    CONNECTION_BUFFER_BYTES = 64 * 1024,
    CONNECTION_STACK_BYTES = 1024 * 1024,
    LINGER_MS = 10000,
    LINGER_SILENCE_MS = 1000,
};

static const char tls_versions[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

struct listener {
    struct listener_spec spec;
    bool is_for_tunnel;
    struct acceptor *acceptor;
    atomic_size_t requests;
};

static void on_connection(void *worker, struct MHD_Connection *handle, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
    (void)handle, (void)slot;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED)
        http_worker_release(worker);
}

/* The only callback that sees the target before it is decoded. */
static void *on_target(void *context, const char *target, struct MHD_Connection *handle) {
    (void)handle;
    const struct http_worker *worker = context;
    text_replace(&worker->connection->target, target);
    return NULL;
}

static struct exchange *exchange_new(const struct http_worker *worker,
                                     struct MHD_Connection *handle, const char *method,
                                     const char *path) {
    struct listener *listener = worker->context;
    listener->requests++;
    struct exchange *exchange = memory_alloc(sizeof *exchange);
    exchange->connection = worker->connection;
    exchange->request = (struct request){
        .service = listener->spec.service,
        .context = listener->spec.context,
        .method = method,
        .path = path,
        .target = worker->connection->target,
        .connection = handle,
        .socket = worker->connection->socket,
        .tunnelled = listener->is_for_tunnel ? worker->connection : NULL,
    };
    return exchange;
}

static void make_reply(const struct listener *listener, struct exchange *exchange) {
    if (exchange->is_answered)
        return;
    exchange_answer(exchange);
    if (listener->spec.finish_reply)
        listener->spec.finish_reply(&exchange->request);
}

static bool answer(const struct listener *listener, struct exchange *exchange) {
    struct request *request = &exchange->request;
    make_reply(listener, exchange);
    return !exchange->is_cut_short &&
           MHD_queue_response(request->connection, request->status, request->response) == MHD_YES;
}

static bool receive(const struct listener *listener, struct exchange *exchange, const char *bytes,
                    size_t size) {
    if (!exchange_receive(exchange, bytes, size))
        return false;
    if (exchange_is_in_vain(exchange)) {
        make_reply(listener, exchange);
        exchange->is_cut_short = interim_send_reply(&exchange->request);
    }
    return true;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **slot) {
    (void)version;
    const struct http_worker *worker = context;
    const struct listener *listener = worker->context;
    bool is_new = !*slot;
    struct exchange *exchange = is_new ? exchange_new(worker, handle, method, path) : *slot;

    struct connection *connection = worker->connection;
    connection->idle_since_ms = 0;
    request_pause_clock(&exchange->request);
    if (is_new)
        connection->body_unread = !exchange_begin(&exchange, listener->spec.routes);
    else
        signs_allow(&exchange->signs);
    *slot = exchange;

    bool alive = true;
    if (is_new ? connection->body_unread : *size == 0) {
        alive = answer(listener, exchange);
        request_resume_clock(&exchange->request);
    } else {
        alive = is_new || receive(listener, exchange, bytes, *size);
        signs_pause(&exchange->signs);
        *size = 0;
        connection->idle_since_ms = os_steady_ms();
    }
    return alive ? MHD_YES : MHD_NO;
}

/* Closing on unread bytes resets the connection, and the caller would lose our refusal. */
static void linger(os_socket socket) {
    char dropped[16 * 1024];
    struct socket_watch watch = {.socket = socket, .read = true};
    int64_t end = os_steady_ms() + LINGER_MS;
    for (size_t got = 1; got > 0 && os_steady_ms() < end;)
        if (!socket_wait(&watch, 1, LINGER_SILENCE_MS) ||
            (!socket_read(socket, dropped, sizeof dropped, &got) && errno != EAGAIN))
            return;
}

static void on_request_end(void *context, struct MHD_Connection *handle, void **slot,
                           enum MHD_RequestTerminationCode reason) {
    (void)handle;
    const struct http_worker *worker = context;
    struct listener *listener = worker->context;
    struct exchange *exchange = STEAL(*slot);
    if (!exchange)
        return;
    exchange->request.is_delivered = reason == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    exchange_end(exchange);
    listener->requests--;

    struct connection *connection = worker->connection;
    connection->idle_since_ms = os_steady_ms();
    if (connection->body_unread && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(connection->socket);
}

/* A NUL stays encoded. Older libraries would cut the path there, and newer ones answer in HTML. */
static size_t unescape(void *unused, struct MHD_Connection *connection, char *text) {
    (void)unused, (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static struct MHD_Daemon *start_daemon(struct http_worker *worker) {
    const struct listener *listener = worker->context;
    const struct identity *identity = listener->spec.identity;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, CONNECTION_STACK_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, worker},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_target, worker},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end, worker},
        {identity ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, (void *)tls_versions},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, identity ? identity->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, identity ? identity->key : NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    /* Left to choose, it would take epoll, which costs each worker another descriptor. */
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC |
                     (MHD_is_feature_supported(MHD_FEATURE_POLL) == MHD_YES ? MHD_USE_POLL : 0) |
                     (identity ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, worker, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

static bool open_listener(const struct listener_spec *spec, os_socket socket, bool is_for_tunnel,
                          struct listener **out, struct error *err) {
    AUTO_FREE struct listener *listener = memory_alloc(sizeof *listener);
    listener->spec = *spec;
    listener->is_for_tunnel = is_for_tunnel;
    if (!acceptor_open(socket, start_daemon, listener, &listener->acceptor))
        return error_set(err, ERROR_SYSTEM, "cannot start the HTTP server%s",
                         spec->identity ? "; check the certificate and its key" : "");
    *out = STEAL(listener);
    return true;
}

bool listener_open(const struct listener_spec *spec, os_socket socket, struct listener **out,
                   struct error *err) {
    return open_listener(spec, socket, false, out, err);
}

bool listener_open_for_tunnel(const struct listener_spec *spec, os_socket socket,
                              struct listener **out, struct error *err) {
    return open_listener(spec, socket, true, out, err);
}

size_t listener_request_count(struct listener *listener) {
    return listener->requests;
}

void listener_drop_stalled(struct listener *listener) {
    int64_t allowed = listener->spec.service->idle_ms;
    if (allowed > 0)
        acceptor_drop_idle(listener->acceptor, allowed);
}

void listener_close(struct listener *listener) {
    if (!listener)
        return;
    acceptor_close(listener->acceptor);
    if (listener->spec.service->stopping)
        kept_uploads_drop_all();
    free(listener);
}

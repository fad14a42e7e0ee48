#include "server/http/listener.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/exchange.h"
#include "server/http/reply.h"

#include <errno.h>
#include <microhttpd.h>

enum {
    MOST_CONNECTIONS = 4096,
    MOST_CONNECTIONS_PER_ADDRESS = 2048,
    CONNECTION_BUFFER_BYTES = 64 * 1024,
    CONNECTION_STACK_BYTES = 1024 * 1024,
    LINGER_MS = 10000,
    LINGER_SILENCE_MS = 1000,
};

static const char tls_versions[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

struct connection {
    size_t place;
    os_socket socket;
    /* Since when it has owed us a request's headers, or more of a body; else 0. */
    _Atomic int64_t idle_since_ms;
    char *target;
    bool body_unread;
};

struct listener {
    struct listener_spec spec;
    struct MHD_Daemon *daemon;
    pthread_mutex_t mutex;
    struct connection **connections;
    size_t count;
    size_t capacity;
    atomic_size_t requests;
};

static struct connection *connection_of(struct MHD_Connection *handle) {
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *context, struct MHD_Connection *handle, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
    struct listener *listener = context;
    LOCK_SCOPE(&listener->mutex);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        struct connection *connection = *slot = memory_alloc(sizeof *connection);
        connection->socket =
            (os_socket)MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd;
        connection->idle_since_ms = os_steady_ms();
        socket_adopt(connection->socket);
        listener->connections = memory_make_room(listener->connections, listener->count,
                                                 &listener->capacity, sizeof(struct connection *));
        connection->place = listener->count++;
        listener->connections[connection->place] = connection;
    } else if (*slot) {
        AUTO_FREE struct connection *connection = STEAL(*slot);
        struct connection *last = listener->connections[--listener->count];
        last->place = connection->place;
        listener->connections[last->place] = last;
        free(connection->target);
    }
}

/* The only callback that sees the target before it is decoded. */
static void *on_target(void *context, const char *target, struct MHD_Connection *handle) {
    (void)context;
    text_replace(&connection_of(handle)->target, target);
    return NULL;
}

static struct exchange *exchange_new(struct listener *listener, struct MHD_Connection *handle,
                                     const char *method, const char *path) {
    struct connection *connection = connection_of(handle);
    listener->requests++;
    struct exchange *exchange = memory_alloc(sizeof *exchange);
    exchange->request = (struct request){
        .service = listener->spec.service,
        .context = listener->spec.context,
        .method = method,
        .path = path,
        .target = connection->target,
        .connection = handle,
        .socket = connection->socket,
    };
    return exchange;
}

static bool answer(const struct listener *listener, struct exchange *exchange) {
    struct request *request = &exchange->request;
    exchange_answer(exchange);
    if (listener->spec.finish_reply)
        listener->spec.finish_reply(request);
    return MHD_queue_response(request->connection, request->status, request->response) == MHD_YES;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **slot) {
    (void)version;
    struct listener *listener = context;
    bool is_new = !*slot;
    if (is_new)
        *slot = exchange_new(listener, handle, method, path);
    struct exchange *exchange = *slot;

    struct connection *connection = connection_of(handle);
    connection->idle_since_ms = 0;
    request_pause_clock(&exchange->request);
    if (is_new)
        connection->body_unread = !exchange_begin(exchange, listener->spec.routes);

    bool alive = true;
    if (is_new ? connection->body_unread : *size == 0) {
        alive = answer(listener, exchange);
        request_resume_clock(&exchange->request);
    } else {
        alive = is_new || exchange_receive(exchange, bytes, *size);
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
    struct listener *listener = context;
    AUTO_FREE struct exchange *exchange = STEAL(*slot);
    if (!exchange)
        return;
    exchange_end(exchange);
    listener->requests--;

    struct connection *connection = connection_of(handle);
    connection->idle_since_ms = os_steady_ms();
    if (connection->body_unread && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(connection->socket);
}

static struct MHD_Daemon *start_daemon(struct listener *listener, os_socket socket) {
    const struct identity *identity = listener->spec.identity;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, MOST_CONNECTIONS_PER_ADDRESS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, CONNECTION_STACK_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, listener},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_target, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end, listener},
        {identity ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, (void *)tls_versions},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, identity ? identity->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, identity ? identity->key : NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                     (identity ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, listener, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

bool listener_open(const struct listener_spec *spec, os_socket socket, struct listener **out,
                   struct error *err) {
    struct listener *listener = memory_alloc(sizeof *listener);
    listener->spec = *spec;
    pthread_mutex_init(&listener->mutex, NULL);
    listener->daemon = start_daemon(listener, socket);
    if (!listener->daemon) {
        listener_close(listener);
        return error_set(err, ERROR_SYSTEM, "cannot start the HTTP server%s",
                         spec->identity ? "; check the certificate and its key" : "");
    }
    *out = listener;
    return true;
}

size_t listener_request_count(struct listener *listener) {
    return listener->requests;
}

void listener_drop_stalled(struct listener *listener) {
    int64_t allowed = listener->spec.service->idle_ms;
    int64_t now = os_steady_ms();
    LOCK_SCOPE(&listener->mutex);
    for (size_t i = 0; i < listener->count; i++) {
        int64_t since = listener->connections[i]->idle_since_ms;
        if (allowed > 0 && since != 0 && now - since > allowed)
            socket_shut_down(listener->connections[i]->socket);
    }
}

void listener_close(struct listener *listener) {
    if (!listener)
        return;
    if (listener->daemon)
        MHD_stop_daemon(listener->daemon);
    pthread_mutex_destroy(&listener->mutex);
    free(listener->connections);
    free(listener);
}

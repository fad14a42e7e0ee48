#include "gateway/gateway.h"

#include "base/memory.h"
#include "base/thread.h"
#include "gateway/model/broker.h"
#include "gateway/proxy/address_guard.h"
#include "gateway/proxy/proxy.h"

#include <errno.h>

enum { MOST_CONNECTIONS = 256, MOST_BODY_BYTES = 96 * 1024 * 1024, OUT_OF_FILES_PAUSE_MS = 100 };

struct gateway {
    struct gateway_shared shared;
    struct socket_stream jail_listener;
    /* Ending this makes the listener's stop readable, which ends every wait of every thread. */
    os_socket stopper;
    pthread_t acceptor;
    /* Guards the next two. */
    pthread_mutex_t lock;
    size_t connection_count;
    pthread_cond_t connection_ended;
};

struct handler {
    struct gateway *gateway;
    struct jail_connection connection;
};

/* Returns whether another request may follow. */
static bool serve_request(struct jail_connection *connection) {
    AUTO_HTTP_REQUEST struct http_request request = {0};
    struct proxy_target target;
    struct error err = {0};
    bool read = http_read_request(&connection->input, &request, &err);
    if (read && request.target[0] == '/')
        return broker_serve(connection, &request, request.target);
    if (!read || !proxy_target_parse(&request, &target, &err)) {
        if (err.code == ERROR_BAD_REQUEST)
            jail_connection_end_with_error(connection, &err);
        return false;
    }
    /* An agent may send even its model calls through the proxy, which is this same socket. */
    if (target.authority.port == connection->shared->port &&
        host_is_loopback(target.authority.host))
        return target.tunnel ? proxy_grant_tunnel(connection, &err)
                             : broker_serve(connection, &request, target.path);
    proxy_serve(connection, &request, &target);
    return false;
}

static void handler_free(struct handler *handler) {
    struct gateway *gateway = handler->gateway;
    socket_close(handler->connection.stream.socket);
    free(handler);
    LOCK_SCOPE(&gateway->lock);
    gateway->connection_count--;
    pthread_cond_signal(&gateway->connection_ended);
}

static void *serve_connection(void *context) {
    struct handler *handler = context;
    while (serve_request(&handler->connection))
        continue;
    handler_free(handler);
    return NULL;
}

static bool count_connection(struct gateway *gateway, struct error *err) {
    LOCK_SCOPE(&gateway->lock);
    return ++gateway->connection_count <= MOST_CONNECTIONS ||
           error_set(err, ERROR_BUSY, "a run can have %d connections at once; close some",
                     MOST_CONNECTIONS);
}

static void admit(struct gateway *gateway, os_socket socket) {
    struct handler *handler = memory_alloc(sizeof *handler);
    struct jail_connection *connection = &handler->connection;
    handler->gateway = gateway;
    connection->shared = &gateway->shared;
    connection->stream = (struct socket_stream){socket, gateway->jail_listener.stop, WAIT_FOREVER};
    connection->input.from = socket_stream_reader(&connection->stream);
    struct error err = {0};
    if (count_connection(gateway, &err) && thread_start(serve_connection, handler, NULL, &err))
        return;
    connection->stream.patience_ms = 0;
    jail_connection_end_with_error(connection, &err);
    handler_free(handler);
}

static void *accept_connections(void *context) {
    struct gateway *gateway = context;
    struct error stopped;
    while (socket_stream_await_readable(&gateway->jail_listener, &stopped)) {
        os_socket socket = socket_accept(gateway->jail_listener.socket);
        if (socket != NO_SOCKET)
            admit(gateway, socket);
        else if (errno != EAGAIN)
            socket_wait(&(struct socket_watch){gateway->jail_listener.stop, .read = true}, 1,
                        OUT_OF_FILES_PAUSE_MS);
    }
    return NULL;
}

static void gateway_free(struct gateway *gateway) {
    socket_close(gateway->jail_listener.socket);
    socket_close(gateway->jail_listener.stop);
    socket_close(gateway->stopper);
    pthread_mutex_destroy(&gateway->lock);
    pthread_cond_destroy(&gateway->connection_ended);
    free(gateway);
}

bool gateway_open(const struct gateway_spec *spec, os_socket jail_listener, struct gateway **out,
                  struct error *err) {
    os_socket pair[2];
    if (!socket_pair(pair)) {
        socket_close(jail_listener);
        return error_system(err, "cannot open the gateway");
    }
    socket_adopt(jail_listener);
    struct gateway *gateway = memory_alloc(sizeof *gateway);
    gateway->shared.spec = *spec;
    gateway->shared.port = socket_port(jail_listener);
    gateway->shared.bodies.most_bytes = MOST_BODY_BYTES;
    gateway->jail_listener = (struct socket_stream){jail_listener, pair[0], WAIT_FOREVER};
    gateway->stopper = pair[1];
    pthread_mutex_init(&gateway->lock, NULL);
    pthread_cond_init(&gateway->connection_ended, NULL);
    if (!thread_start(accept_connections, gateway, &gateway->acceptor, err)) {
        gateway_free(gateway);
        return false;
    }
    *out = gateway;
    return true;
}

os_socket gateway_suspend(struct gateway *gateway) {
    socket_end_writing(gateway->stopper);
    pthread_join(gateway->acceptor, NULL);
    pthread_mutex_lock(&gateway->lock);
    while (gateway->connection_count > 0)
        pthread_cond_wait(&gateway->connection_ended, &gateway->lock);
    pthread_mutex_unlock(&gateway->lock);
    os_socket jail_listener = gateway->jail_listener.socket;
    gateway->jail_listener.socket = NO_SOCKET;
    gateway_free(gateway);
    return jail_listener;
}

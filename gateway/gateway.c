#include "gateway/gateway.h"

#include "base/memory.h"
#include "base/thread.h"
#include "gateway/model/broker.h"
#include "gateway/proxy/address_guard.h"
#include "gateway/proxy/proxy.h"

#include <errno.h>

enum { MOST_VISITS = 256, MOST_BODY_BYTES = 96 * 1024 * 1024, OUT_OF_FILES_PAUSE_MS = 100 };

struct gateway {
    struct ledger ledger;
    struct wire door;
    /* Ending this makes the door's stop readable, which ends every wait of every thread. */
    os_socket stopper;
    pthread_t doorman;
    /* Guards the next two. */
    pthread_mutex_t lock;
    size_t visit_count;
    pthread_cond_t visit_ended;
};

struct guest {
    struct gateway *gateway;
    struct visit visit;
};

/* Returns whether another request may follow. */
static bool serve_request(struct visit *visit) {
    AUTO_HTTP_REQUEST struct http_request request = {0};
    struct proxy_target target;
    struct error err = {0};
    bool read = http_read_request(&visit->input, &request, &err);
    if (read && request.target[0] == '/')
        return broker_serve(visit, &request, request.target);
    if (!read || !proxy_target_parse(&request, &target, &err)) {
        if (err.code == ERROR_BAD_REQUEST)
            visit_end_with_error(visit, &err);
        return false;
    }
    /* An agent may send even its model calls through the proxy, which is this same socket. */
    if (target.authority.port == visit->ledger->port && host_is_loopback(target.authority.host))
        return target.tunnel ? proxy_grant_tunnel(visit, &err)
                             : broker_serve(visit, &request, target.path);
    proxy_serve(visit, &request, &target);
    return false;
}

static void see_off(struct guest *guest) {
    struct gateway *gateway = guest->gateway;
    socket_close(guest->visit.wire.socket);
    free(guest);
    LOCK_SCOPE(&gateway->lock);
    gateway->visit_count--;
    pthread_cond_signal(&gateway->visit_ended);
}

static void *serve_guest(void *context) {
    struct guest *guest = context;
    while (serve_request(&guest->visit))
        continue;
    see_off(guest);
    return NULL;
}

static bool count_visit(struct gateway *gateway, struct error *err) {
    LOCK_SCOPE(&gateway->lock);
    return ++gateway->visit_count <= MOST_VISITS ||
           error_set(err, ERROR_BUSY, "a run can have %d connections at once; close some",
                     MOST_VISITS);
}

static void admit(struct gateway *gateway, os_socket socket) {
    struct guest *guest = memory_alloc(sizeof *guest);
    struct visit *visit = &guest->visit;
    guest->gateway = gateway;
    visit->ledger = &gateway->ledger;
    visit->wire = (struct wire){socket, gateway->door.stop, WAIT_FOREVER};
    visit->input.from = wire_reader(&visit->wire);
    struct error err = {0};
    if (count_visit(gateway, &err) && thread_start(serve_guest, guest, NULL, &err))
        return;
    visit->wire.patience_ms = 0;
    visit_end_with_error(visit, &err);
    see_off(guest);
}

static void *keep_door(void *context) {
    struct gateway *gateway = context;
    struct error stopped;
    while (wire_await_readable(&gateway->door, &stopped)) {
        os_socket socket = socket_accept(gateway->door.socket);
        if (socket != NO_SOCKET)
            admit(gateway, socket);
        else if (errno != EAGAIN)
            socket_wait(&(struct socket_watch){gateway->door.stop, .read = true}, 1,
                        OUT_OF_FILES_PAUSE_MS);
    }
    return NULL;
}

static void gateway_free(struct gateway *gateway) {
    socket_close(gateway->door.socket);
    socket_close(gateway->door.stop);
    socket_close(gateway->stopper);
    pthread_mutex_destroy(&gateway->lock);
    pthread_cond_destroy(&gateway->visit_ended);
    free(gateway);
}

bool gateway_open(const struct gateway_spec *spec, os_socket door, struct gateway **out,
                  struct error *err) {
    os_socket pair[2];
    if (!socket_pair(pair)) {
        socket_close(door);
        return error_system(err, "cannot open the gateway");
    }
    socket_adopt(door);
    struct gateway *gateway = memory_alloc(sizeof *gateway);
    gateway->ledger.spec = *spec;
    gateway->ledger.port = socket_port(door);
    gateway->ledger.bodies.most_bytes = MOST_BODY_BYTES;
    gateway->door = (struct wire){door, pair[0], WAIT_FOREVER};
    gateway->stopper = pair[1];
    pthread_mutex_init(&gateway->lock, NULL);
    pthread_cond_init(&gateway->visit_ended, NULL);
    if (!thread_start(keep_door, gateway, &gateway->doorman, err)) {
        gateway_free(gateway);
        return false;
    }
    *out = gateway;
    return true;
}

void gateway_close(struct gateway *gateway) {
    if (!gateway)
        return;
    socket_end_writing(gateway->stopper);
    pthread_join(gateway->doorman, NULL);
    pthread_mutex_lock(&gateway->lock);
    while (gateway->visit_count > 0)
        pthread_cond_wait(&gateway->visit_ended, &gateway->lock);
    pthread_mutex_unlock(&gateway->lock);
    gateway_free(gateway);
}

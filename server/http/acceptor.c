#include "server/http/acceptor.h"

#include "base/memory.h"
#include "base/os/capacity.h"
#include "base/os/system.h"
#include "base/thread.h"
#include "server/resume/interim.h"

#include <errno.h>
#include <microhttpd.h>

enum {
    MOST_CONNECTIONS = 4096,
    MOST_STRANGERS = 1024,
    /* A connection takes two, and as many again are kept for the work that it asks for. */
    DESCRIPTORS_PER_CONNECTION = 4,
    /* Few enough that a new connection is heard before later ones can push it out. */
    ACCEPTED_AT_ONCE = 32,
    WORKER_IDLE_MS = 15000,
    TICK_MS = 1000,
    SHORTAGE_MS = 10,
};

struct acceptor {
    os_socket socket;
    /* Shutting down the second ends the thread. */
    os_socket stop[2];
    pthread_t thread;
    daemon_starter *start_daemon;
    void *context;
    size_t worker_count;

    struct fair_pool slots;

    pthread_mutex_t mutex;
    pthread_cond_t released;
    /* Oldest first. */
    struct connection *connections[MOST_CONNECTIONS];
    size_t count;
    /* The last one used comes first. */
    struct http_worker *idle;
};

/* Whoever waits on the socket closes it. */
static void drop(struct connection *connection) {
    connection->dropped = true;
    socket_shut_down(connection->socket);
}

static void forget(struct acceptor *acceptor, struct connection *connection) {
    LOCK_SCOPE(&acceptor->mutex);
    size_t kept = 0;
    for (size_t i = 0; i < acceptor->count; i++)
        if (acceptor->connections[i] != connection)
            acceptor->connections[kept++] = acceptor->connections[i];
    acceptor->count = kept;
    fair_claim_release(&connection->slot);
    memory_free(connection->target);
    free(connection);
}

bool connection_assign(struct connection *connection, int64_t peer_id, struct error *err) {
    if (connection->has_peer && connection->slot.owner == peer_id)
        return true;
    /* A proxy in front of the host sends many peers' requests over one connection. */
    fair_claim_release(&connection->slot);
    connection->slot.owner = peer_id;
    uint64_t capacity =
        SMALLER(MOST_CONNECTIONS, os_descriptor_limit() / DESCRIPTORS_PER_CONNECTION);
    connection->has_peer = fair_claim_grow(&connection->slot, 1, capacity, 0);
    return connection->has_peer || fair_share_refuse("connections", err);
}

void http_worker_release(struct http_worker *worker) {
    struct acceptor *acceptor = worker->acceptor;
    if (worker->connection)
        forget(acceptor, STEAL(worker->connection));
    LOCK_SCOPE(&acceptor->mutex);
    worker->idle_since_ms = os_steady_ms();
    worker->next_idle = acceptor->idle;
    acceptor->idle = worker;
    pthread_cond_signal(&acceptor->released);
}

static struct http_worker *start_worker(struct acceptor *acceptor) {
    AUTO_FREE struct http_worker *worker = memory_alloc(sizeof *worker);
    *worker = (struct http_worker){acceptor->context, .acceptor = acceptor};
    worker->daemon = acceptor->start_daemon(worker);
    if (!worker->daemon)
        return NULL;
    acceptor->worker_count++;
    return STEAL(worker);
}

static struct http_worker *take_idle_worker(struct acceptor *acceptor) {
    LOCK_SCOPE(&acceptor->mutex);
    struct http_worker *worker = acceptor->idle;
    if (worker)
        acceptor->idle = worker->next_idle;
    return worker;
}

static void stop_workers(struct acceptor *acceptor, struct http_worker *first) {
    while (first) {
        AUTO_FREE struct http_worker *worker = first;
        first = worker->next_idle;
        MHD_stop_daemon(worker->daemon);
        acceptor->worker_count--;
    }
}

/* One always stays. */
static struct http_worker *take_unneeded_workers(struct acceptor *acceptor) {
    LOCK_SCOPE(&acceptor->mutex);
    int64_t oldest_kept = os_steady_ms() - WORKER_IDLE_MS;
    struct http_worker *last = acceptor->idle;
    while (last && last->next_idle && last->next_idle->idle_since_ms > oldest_kept)
        last = last->next_idle;
    return last ? STEAL(last->next_idle) : NULL;
}

/* Drops the oldest stranger's connection, if strangers have at least that many. */
static void drop_stranger(struct acceptor *acceptor, size_t least) {
    LOCK_SCOPE(&acceptor->mutex);
    struct connection *oldest = NULL;
    size_t strangers = 0;
    for (size_t i = acceptor->count; i-- > 0;)
        if (!acceptor->connections[i]->has_peer && !acceptor->connections[i]->dropped) {
            oldest = acceptor->connections[i];
            strangers++;
        }
    if (oldest && strangers >= least)
        drop(oldest);
}

/* For want of a slot, a descriptor or a thread. Whoever needed it is tried again. */
static void make_room(struct acceptor *acceptor) {
    drop_stranger(acceptor, 1);
    os_sleep_ms(SHORTAGE_MS);
}

static bool is_full(struct acceptor *acceptor) {
    LOCK_SCOPE(&acceptor->mutex);
    return acceptor->count == MOST_CONNECTIONS;
}

static bool accept_one(struct acceptor *acceptor) {
    bool full = is_full(acceptor);
    os_socket socket = full ? NO_SOCKET : socket_accept(acceptor->socket);
    if (socket == NO_SOCKET) {
        if (full || (errno != EAGAIN && errno != ECONNABORTED))
            make_room(acceptor);
        return false;
    }
    drop_stranger(acceptor, MOST_STRANGERS);
    struct connection *connection = memory_alloc(sizeof *connection);
    connection->socket = socket;
    connection->slot.pool = &acceptor->slots;
    connection->idle_since_ms = os_steady_ms();
    LOCK_SCOPE(&acceptor->mutex);
    acceptor->connections[acceptor->count++] = connection;
    return true;
}

static void close_silent(struct acceptor *acceptor, struct connection *connection) {
    os_socket socket = connection->socket;
    forget(acceptor, connection);
    socket_close(socket);
}

static bool give_to_worker(struct acceptor *acceptor, struct connection *connection) {
    struct http_worker *worker = take_idle_worker(acceptor);
    if (!worker && !(worker = start_worker(acceptor)))
        return false;
    connection->has_worker = true;
    worker->connection = connection;
    /* Only the socket is ever asked for its address. */
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (MHD_add_connection(worker->daemon, (MHD_socket)connection->socket, &nowhere,
                           sizeof nowhere) != MHD_YES)
        http_worker_release(worker);
    return true;
}

/* The connections without a worker, which only the acceptor's thread ends. */
struct silent {
    struct connection *connections[MOST_CONNECTIONS];
    bool dropped[MOST_CONNECTIONS];
    /* Then the listening socket, and the stop. */
    struct socket_watch watches[MOST_CONNECTIONS + 2];
    size_t count;
};

static void list_silent(struct acceptor *acceptor, struct silent *out) {
    LOCK_SCOPE(&acceptor->mutex);
    out->count = 0;
    for (size_t i = 0; i < acceptor->count; i++) {
        struct connection *connection = acceptor->connections[i];
        if (connection->has_worker)
            continue;
        out->connections[out->count] = connection;
        out->dropped[out->count] = connection->dropped;
        out->watches[out->count++] = (struct socket_watch){connection->socket, .read = true};
    }
}

static void serve_silent(struct acceptor *acceptor, const struct silent *silent) {
    for (size_t i = 0; i < silent->count; i++) {
        struct connection *connection = silent->connections[i];
        bool ready = silent->watches[i].ready;
        if (silent->dropped[i] || (ready && !socket_has_bytes(connection->socket))) {
            close_silent(acceptor, connection);
        } else if (ready && !give_to_worker(acceptor, connection)) {
            make_room(acceptor);
            return;
        }
    }
}

static void *run(void *context) {
    struct acceptor *acceptor = context;
    AUTO_FREE struct silent *silent = memory_alloc(sizeof *silent);
    for (;;) {
        list_silent(acceptor, silent);
        struct socket_watch *own = silent->watches + silent->count;
        own[0] = (struct socket_watch){acceptor->socket, .read = true};
        own[1] = (struct socket_watch){acceptor->stop[0], .read = true};
        socket_wait(silent->watches, silent->count + 2, TICK_MS);
        if (own[1].ready)
            break;
        signs_send_due();
        serve_silent(acceptor, silent);
        for (int left = ACCEPTED_AT_ONCE; own[0].ready && left > 0 && accept_one(acceptor);)
            left--;
        stop_workers(acceptor, take_unneeded_workers(acceptor));
    }
    for (size_t i = 0; i < silent->count; i++)
        close_silent(acceptor, silent->connections[i]);
    return NULL;
}

static void acceptor_free(struct acceptor *acceptor) {
    socket_close(acceptor->socket);
    pthread_mutex_lock(&acceptor->mutex);
    for (size_t i = 0; i < acceptor->count; i++)
        drop(acceptor->connections[i]);
    pthread_mutex_unlock(&acceptor->mutex);
    while (acceptor->worker_count > 0) {
        pthread_mutex_lock(&acceptor->mutex);
        while (!acceptor->idle)
            pthread_cond_wait(&acceptor->released, &acceptor->mutex);
        struct http_worker *idle = STEAL(acceptor->idle);
        pthread_mutex_unlock(&acceptor->mutex);
        stop_workers(acceptor, idle);
    }
    socket_close(acceptor->stop[0]);
    socket_close(acceptor->stop[1]);
    pthread_cond_destroy(&acceptor->released);
    pthread_mutex_destroy(&acceptor->mutex);
    free(acceptor);
}

bool acceptor_open(os_socket socket, daemon_starter *start_daemon, void *context,
                   struct acceptor **out) {
    struct acceptor *acceptor = memory_alloc(sizeof *acceptor);
    acceptor->socket = socket;
    acceptor->stop[0] = acceptor->stop[1] = NO_SOCKET;
    acceptor->start_daemon = start_daemon;
    acceptor->context = context;
    pthread_mutex_init(&acceptor->mutex, NULL);
    pthread_cond_init(&acceptor->released, NULL);
    acceptor->idle = start_worker(acceptor);
    if (!acceptor->idle || !socket_pair(acceptor->stop) ||
        !thread_start(run, acceptor, &acceptor->thread, &(struct error){0})) {
        acceptor_free(acceptor);
        return false;
    }
    *out = acceptor;
    return true;
}

void acceptor_drop_idle(struct acceptor *acceptor, int64_t allowed_ms) {
    LOCK_SCOPE(&acceptor->mutex);
    int64_t now = os_steady_ms();
    for (size_t i = 0; i < acceptor->count; i++) {
        int64_t since = acceptor->connections[i]->idle_since_ms;
        if (since != 0 && now - since > allowed_ms)
            drop(acceptor->connections[i]);
    }
}

void acceptor_close(struct acceptor *acceptor) {
    socket_shut_down(acceptor->stop[1]);
    pthread_join(acceptor->thread, NULL);
    acceptor_free(acceptor);
}

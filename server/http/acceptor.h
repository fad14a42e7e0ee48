/* server/http/acceptor.h: accepts a listener's connections, and decides which of them stay.
 *
 * A connection costs no thread until its first byte. It is then given to a worker: a daemon of
 * libmicrohttpd with one thread and one connection at a time, so that routes may block. Workers are
 * reused, since GnuTLS 3.7 never frees what it allocates for a thread.
 *
 * A connection is a stranger's until it shows a valid token. When there is no room for a new one,
 * the oldest stranger's is dropped, so holding connections open keeps nobody out. So is one that
 * goes beyond its peer's share. */
#pragma once

#include "base/os/socket.h"
#include "policy/fair_share.h"

#include <stdatomic.h>

struct connection {
    os_socket socket;
    /* Since when it has owed us a request's headers, or more of a body; else 0. */
    _Atomic int64_t idle_since_ms;
    /* Of the present request. */
    char *target;
    bool body_unread;
    int64_t wrong_secrets;
    bool has_had_request;

    /* The rest is the acceptor's own. */
    atomic_bool has_peer;
    struct fair_claim slot;
    bool has_worker;
    bool dropped;
};

struct http_worker {
    /* As given to acceptor_open. */
    void *context;
    struct connection *connection;

    /* The rest is the acceptor's own. */
    struct acceptor *acceptor;
    struct MHD_Daemon *daemon;
    int64_t idle_since_ms;
    struct http_worker *next_idle;
};

/* Makes a daemon that has no listening socket, or gives NULL. It must call http_worker_release. */
typedef struct MHD_Daemon *daemon_starter(struct http_worker *worker);

/* Takes the listening socket, even if this fails. */
MUST_CHECK bool acceptor_open(os_socket socket, daemon_starter *start_daemon, void *context,
                              struct acceptor **out);
/* Counts the connection as that peer's. ERROR_BUSY if the peer has its share of them already. */
MUST_CHECK bool connection_assign(struct connection *connection, int64_t peer_id,
                                  struct error *err);
/* When the worker's connection has ended, and before its socket is closed. */
void http_worker_release(struct http_worker *worker);
void acceptor_drop_idle(struct acceptor *acceptor, int64_t allowed_ms);
/* Drops every connection, and waits for the workers. */
void acceptor_close(struct acceptor *acceptor);

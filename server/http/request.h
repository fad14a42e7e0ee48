/* server/http/request.h: one HTTP request, as a route's functions see it. */
#pragma once

#include "base/os/socket.h"
#include "base/stream.h"
#include "policy/fair_share.h"
#include "policy/limits.h"
#include "server/service.h"
#include "server/store/peers.h"

struct request {
    struct service *service;
    /* The listener's own, from its spec. */
    void *context;
    const char *method;
    /* Decoded, without the query. */
    const char *path;
    /* As it was sent, query included. */
    const char *target;
    /* What the pattern's {…} matched, or NULL. */
    char *id;

    /* Set when a peer is admitted. */
    struct peer peer;
    struct limits limits;

    /* The body is gathered here, unless the route's `begin` sets a sink. */
    struct buffer body;
    struct writer sink;
    /* It is gathered as well, since the request may yet be passed on to another host. */
    bool keeps_body;
    /* Any step may set this, for the remaining steps to be that route's. */
    const struct route *rerouted;
    /* The route's own: `release` is called on it when the request ends, however it ends. */
    void *state;
    void (*release)(void *state);

    /* The rest is for server/http itself. */
    struct MHD_Connection *connection;
    os_socket socket;
    /* Its connection if that is a tunnel's or a balancer's, whose address says nothing. */
    struct connection *tunnelled;
    struct MHD_Response *response;
    unsigned status;
    /* The reply's body, if that is a little JSON. */
    char *short_reply;
    /* For `release`: all of the reply has been sent. */
    bool is_delivered;
    uint64_t most_body;
    const char *body_name;
    uint64_t received;
    struct fair_claim body_memory;
    struct fair_claim worker_turn;
};

/* These two give NULL for one that is missing. */
const char *request_header(const struct request *request, const char *name);
const char *request_query(const struct request *request, const char *name);
/* Adds each as "Name: value". */
void request_headers(const struct request *request, struct string_list *out);
/* Whether a header's value holds `word`, in any case. */
bool request_header_has(const struct request *request, const char *name, const char *word);
/* What follows "Authorization: Bearer", or NULL. */
const char *request_bearer(const struct request *request);
uint16_t request_caller_port(const struct request *request);

/* For a route's `begin`: raises the body's limit, which starts small; 0 is none. Refuses at once a
 * body that is declared to be larger. Errors call it `name`. */
MUST_CHECK bool request_limit_body(struct request *request, uint64_t most, const char *name,
                                   struct error *err);
/* Takes the next piece of the body. */
MUST_CHECK bool request_receive(struct request *request, const char *bytes, size_t size,
                                struct error *err);
/* The gathered body as a JSON object. */
MUST_CHECK bool request_json(const struct request *request, json_t **out, struct error *err);

void request_drop_body(struct request *request);

/* Before a request starts a tree worker: waits for its peer's turn, or fails with ERROR_BUSY. A
 * run's own workers take no turn, so collecting its edits neither waits nor is refused. */
MUST_CHECK bool request_await_worker(struct request *request, struct error *err);

/* Sets the route's state, and releases any that it had. NULL also ends its turn with a worker. */
void request_keep(struct request *request, void *state, void (*release)(void *state));

/* ERROR_UNAUTHORIZED if a peer was admitted, and its token has been replaced since. */
MUST_CHECK bool request_check_token(const struct request *request, struct error *err);
/* How often a route that waits calls request_is_abandoned. */
enum { LOOK_FOR_CALLER_MS = 500 };
/* The caller has hung up, or the host is stopping. */
bool request_is_cut_off(const struct request *request);
/* Nobody may read the answer: it is cut off, or the caller has lost its token. */
bool request_is_abandoned(const struct request *request);

/* The clock drops a caller who stops reading a reply. It must not run while the host makes one. */
void request_pause_clock(const struct request *request);
void request_resume_clock(const struct request *request);

/* server/http/exchange.h: takes one request through its route's steps, for the listener. */
#pragma once

#include "server/http/route.h"
#include "server/resume/interim.h"

struct exchange {
    struct request request;
    struct connection *connection;
    const struct route *route;
    /* The first failure. What is left of the body is then read and dropped, since a caller
     * may not look for the answer before it has sent all. */
    struct error failure;
    uint64_t dropped;
    bool is_answered;
    /* The answer went out in the middle of the body. */
    bool is_cut_short;
    /* NULL unless it may outlive its connection. */
    struct kept_upload *kept;
    struct signs_of_life signs;
    /* When its present connection brought it, and how much of the body was in by then. */
    int64_t began_ms;
    uint64_t began_at;
    /* The time that the host, not the caller, has taken since then. */
    int64_t busy_ms;
};

/* The request's borrowed fields are set. Returns false if it must be answered at once, with its
 * body unread. A request that brings the rest of an upload is replaced with that upload's. */
bool exchange_begin(struct exchange **owner, const struct route *routes);
/* Returns false if the connection should be closed. */
bool exchange_receive(struct exchange *exchange, const char *bytes, size_t size);
/* Whether it has failed, and its body goes on and on. */
bool exchange_is_in_vain(const struct exchange *exchange);
/* Leaves the reply in the request. */
void exchange_answer(struct exchange *exchange);
/* When its connection is done with it: frees it, or parks an upload that may go on. */
void exchange_end(struct exchange *exchange);

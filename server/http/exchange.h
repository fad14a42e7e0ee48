/* server/http/exchange.h: takes one request through its route's steps, for the listener. */
#pragma once

#include "server/http/route.h"

struct exchange {
    struct request request;
    struct connection *connection;
    const struct route *route;
    /* The first failure. What is left of the body is then read and dropped, since the HTTP library
     * can't answer in the middle of one. */
    struct error failure;
    uint64_t dropped;
    int64_t began_ms;
    /* The time that the host, not the caller, has taken since then. */
    int64_t busy_ms;
};

/* The request's borrowed fields are set. Returns false if it must be answered at once, with its
 * body unread. */
bool exchange_begin(struct exchange *exchange, const struct route *routes);
/* Returns false if the connection should be closed. */
bool exchange_receive(struct exchange *exchange, const char *bytes, size_t size);
/* Leaves the reply in the request. */
void exchange_answer(struct exchange *exchange);
void exchange_end(struct exchange *exchange);

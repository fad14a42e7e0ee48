/* server/http/route.h: what a listener does with a request, as a table. */
#pragma once

#include "server/http/request.h"

typedef bool route_step(struct request *request, struct error *err);

/* A table ends with a NULL pattern. */
struct route {
    /* NULL takes any. */
    const char *method;
    /* "{…}" matches one part of the path; a final "*" matches whatever is left. */
    const char *pattern;
    /* Checked before a byte of the body is read. NULL admits nobody, so a route that forgets to say
     * who may call it is closed. */
    route_step *admit;
    /* Once the body is in: sets the reply. */
    route_step *handle;
    /* Optional: once admitted, refuses what the headers suffice for, and readies for the body. */
    route_step *begin;
    /* Optional: sets the reply for a failure of any step, in place of reply_error. */
    bool (*refuse)(struct request *request, const struct error *err);
};

/* Finds the request's route and sets its id. */
MUST_CHECK bool route_find(const struct route *table, struct request *request,
                           const struct route **out, struct error *err);

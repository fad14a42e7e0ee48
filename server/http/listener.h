/* server/http/listener.h: serves a table of routes on a socket. A route may block. */
#pragma once

#include "auth/identity.h"
#include "base/os/socket.h"
#include "server/http/route.h"

/* Borrowed until the listener is closed. */
struct listener_spec {
    struct service *service;
    const struct route *routes;
    /* NULL serves plain HTTP. */
    const struct identity *identity;
    /* Becomes each request's context. */
    void *context;
    /* Optional: adds headers to every reply, refusals included. */
    void (*finish_reply)(struct request *request);
};

struct listener;

/* Takes the listening socket, even if this fails. */
MUST_CHECK bool listener_open(const struct listener_spec *spec, os_socket socket,
                              struct listener **out, struct error *err);
/* The same for callers that all seem to come from this machine, and may be anywhere. */
MUST_CHECK bool listener_open_for_tunnel(const struct listener_spec *spec, os_socket socket,
                                         struct listener **out, struct error *err);
/* How many requests are being received or answered. */
size_t listener_request_count(struct listener *listener);
/* Drops connections that have taken too long over headers, or stalled in a body. Call it now and
 * then. */
void listener_drop_stalled(struct listener *listener);
/* Waits for the routes' functions to return. Accepts NULL. */
void listener_close(struct listener *listener);

/* gateway/jail_connection.h: one connection from a jail, and what all of a run's connections share.
 */
#pragma once

#include "gateway/gateway.h"
#include "gateway/http/message.h"
#include "gateway/http/socket_stream.h"
#include "gateway/model/body_budget.h"

struct gateway_shared {
    struct gateway_spec spec;
    /* The gateway's own, as the jail sees it. */
    uint16_t port;
    struct body_budget bodies;
};

struct jail_connection {
    struct gateway_shared *shared;
    struct socket_stream stream;
    struct http_input input;
};

/* In constant time. */
bool jail_connection_key_is_right(const struct jail_connection *connection, const char *key);
/* Tells the listener, in printable text. */
void jail_connection_report_blocked(const struct jail_connection *connection, const char *target,
                                    const char *reason);

/* Asks for the body if the client waits to be asked, and copies it. */
MUST_CHECK bool jail_connection_copy_body(struct jail_connection *connection,
                                          const struct http_request *request,
                                          const struct writer *to, struct error *err);

/* Each sends the connection's last reply. `status` is a code and its phrase. */
void jail_connection_end_with(struct jail_connection *connection, const char *status,
                              const struct string_list *headers, const char *body);
void jail_connection_end_with_error(struct jail_connection *connection, const struct error *err);
/* Reads on for a moment, since closing on unread bytes would reset the connection and lose the
 * reply. */
void jail_connection_linger(struct jail_connection *connection);

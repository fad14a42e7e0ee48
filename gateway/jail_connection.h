/* gateway/jail_connection.h: one connection from a jail, and what all of a run's connections share.
 */
#pragma once

#include "gateway/gateway.h"
#include "gateway/http/message.h"
#include "gateway/http/socket_stream.h"
#include "gateway/model/body_budget.h"

struct ledger {
    struct gateway_spec spec;
    /* The gateway's own, as the jail sees it. */
    uint16_t port;
    struct body_budget bodies;
    _Atomic int64_t calls;
};

struct visit {
    struct ledger *ledger;
    struct wire wire;
    struct http_input input;
};

/* In constant time. */
bool visit_key_is_right(const struct visit *visit, const char *key);
/* Tells the listener, in printable text. */
void visit_report_blocked(const struct visit *visit, const char *target, const char *reason);

/* Asks for the body if the client waits to be asked, and copies it. */
MUST_CHECK bool visit_copy_body(struct visit *visit, const struct http_request *request,
                                const struct writer *to, struct error *err);

/* Each sends the connection's last reply. `status` is a code and its phrase. */
void visit_end_with(struct visit *visit, const char *status, const struct string_list *headers,
                    const char *body);
void visit_end_with_error(struct visit *visit, const struct error *err);
/* Reads on for a moment, since closing on unread bytes would reset the connection and lose the
 * reply. */
void visit_linger(struct visit *visit);

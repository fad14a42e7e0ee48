/* client/with/forward.h: passes requests on to a host, one at a time, and gives each answer back as
 * it arrives. One thread uses it. */
#pragma once

#include "base/buffer.h"
#include "base/os/socket.h"
#include "client/remote/hosts.h"

struct forward;

/* It gives up on a request once `caller` hangs up. Borrows `host`. */
struct forward *forward_new(const struct host *host, os_socket caller);
/* Accepts NULL. */
void forward_free(struct forward *forward);

struct forward_answer {
    unsigned status;
    /* "Name: value" */
    struct string_list headers;
};

/* Adds the peer's token, and returns once the answer's headers are in. Borrows `body` until
 * forward_end, and lends *out for as long. */
MUST_CHECK bool forward_begin(struct forward *forward, const char *method, const char *path,
                              const struct string_list *headers, const struct buffer *body,
                              const struct forward_answer **out, struct error *err);
/* Waits for some of the answer's body; *got is 0 at its end. False if it broke off. */
MUST_CHECK bool forward_read(struct forward *forward, char *bytes, size_t capacity, size_t *got);
void forward_end(struct forward *forward);

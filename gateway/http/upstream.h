/* gateway/http/upstream.h: one HTTP request to a provider, whose reply is read as it arrives. */
#pragma once

#include "base/os/socket.h"
#include "base/stream.h"
#include "base/string_list.h"

/* How a call that waits learns that nobody wants its reply any more. */
struct call_watch {
    /* Asked at least once a second; true ends the call with ERROR_CANCELLED. */
    bool (*abandoned)(void *context);
    void *context;
    /* It is asked at once when one of these becomes readable. Either may be NO_SOCKET. */
    os_socket sockets[2];
};

struct upstream_request {
    const char *base_url;
    const char *url;
    const struct string_list *headers;
    /* JSON to post, borrowed until the end; a GET has no data. */
    struct span body;
    /* Whose share of the provider's handshakes it takes. */
    int64_t owner;
    struct call_watch watch;
};

struct upstream;

/* Nothing is sent before the first wait. */
MUST_CHECK bool upstream_open(const struct upstream_request *request, struct upstream **out,
                              struct error *err);
MUST_CHECK bool upstream_await_head(struct upstream *upstream, struct error *err);
unsigned upstream_status(const struct upstream *upstream);
const struct string_list *upstream_headers(const struct upstream *upstream);
/* Waits for more of the body, which is empty at the end, and good until the next call. */
MUST_CHECK bool upstream_read(struct upstream *upstream, struct span *out, struct error *err);
/* Whether the whole request has gone out, so that the provider may be charging for it. */
bool upstream_was_sent(const struct upstream *upstream);
/* Hangs up unless the reply has ended. Accepts NULL. */
void upstream_close(struct upstream *upstream);

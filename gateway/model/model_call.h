/* gateway/model/model_call.h: one call to a share's model API, with the host's key swapped in.
 * The relay and a jail's gateway both go through here, so they enforce the same rules. */
#pragma once

#include "gateway/model/call_account.h"
#include "gateway/model/model_route.h"

/* What it points to is borrowed until the call is closed. */
struct model_request {
    const struct share *share;
    /* Off removes the hosted tools. */
    bool web_search;
    const struct model_route *route;
    /* "Name: value", as they were sent. */
    const struct string_list *headers;
    /* It is changed where it lies, so that it is not held twice. May be NULL. */
    struct buffer *body;
    /* Whose share of the provider's handshakes it takes. */
    int64_t owner;
    struct call_watch watch;
    /* Told of each hosted tool, with the watch's context. May be NULL. */
    void (*removed)(void *context, const char *tool);
    /* It has been told all before a read reports the end, or else when the call fails to open or
     * is closed. */
    struct call_account account;
};

struct model_reply {
    unsigned status;
    /* "Name: value": those to pass on, without any that frame the body. */
    struct string_list headers;
};

struct model_call;

/* Once, before any thread starts, and once after the last has ended. */
void model_calls_init(void);
void model_calls_end(void);
/* Now and then: closes the connections to providers that have been idle for too long. */
void model_calls_tidy(void);

/* Returns once the reply's headers are in. ERROR_HOST_KEY if the provider refused the key. */
MUST_CHECK bool model_call_open(const struct model_request *request, struct model_call **out,
                                struct error *err);
const struct model_reply *model_call_reply(const struct model_call *call);
/* Gives bytes as soon as there are any; *got is 0 at the end. */
MUST_CHECK bool model_call_read(struct model_call *call, void *bytes, size_t capacity, size_t *got,
                                struct error *err);
/* Ends the upstream call if it still runs. Accepts NULL. */
void model_call_close(struct model_call *call);

/* Asks for the model list, which costs nothing. It fails as model_call_open does, or with
 * ERROR_UNREACHABLE after about `most_ms`. */
MUST_CHECK bool model_key_check(const struct share *share, int64_t most_ms, unsigned *status,
                                struct error *err);

/* gateway/model_call.h: one call to a share's model API, with the host's key swapped in.
 * The relay and a jail's gateway both go through here, so they enforce the same rules. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "policy/share.h"

enum { MODEL_REQUEST_MOST_BYTES = 64 * 1024 * 1024 };

/* Borrowed until the call is closed. */
struct model_request {
    const struct share *share;
    /* Off removes the hosted tools. */
    bool web_search;
    const char *method;
    /* What follows the base URL, as it was sent, query included: "/v1/messages?beta=true". */
    const char *target;
    /* "Name: value", as they were sent. */
    const struct string_list *headers;
    const struct buffer *body;
    /* Asked a few times a second while the call waits; true ends it with ERROR_CANCELLED. */
    bool (*abandoned)(void *context);
    void *context;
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

/* Refuses a route that is not relayed, before its body is read. */
MUST_CHECK bool model_route_check(const struct share *share, const char *method, const char *target,
                                  struct error *err);

/* Returns once the reply's headers are in. ERROR_HOST_KEY if the provider refused the key. */
MUST_CHECK bool model_call_open(const struct model_request *request, struct model_call **out,
                                struct error *err);
const struct model_reply *model_call_reply(const struct model_call *call);
/* Gives bytes as soon as there are any; *got is 0 at the end. */
MUST_CHECK bool model_call_read(struct model_call *call, void *bytes, size_t capacity, size_t *got,
                                struct error *err);
/* Ends the upstream call if it still runs, and returns the tokens that it used. */
struct usage model_call_close(struct model_call *call);

/* A refusal in the shape that this API's SDKs show to their users. It has our "error.code" too. */
json_t *model_error_body(enum model_api api, const struct error *err);

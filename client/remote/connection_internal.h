/* client/remote/connection_internal.h: single requests, for the code that joins them into calls. */
#pragma once

#include "client/remote/connection.h"

struct connection {
    const struct host *host;
    CURLM *multi;
    CURL *curl;
    int interrupts_seen;
    struct caretaker caretaker;

    /* What is known of the host. */
    bool has_answered;
    bool gives_signs;
    /* It can't go on with a broken upload, or is so near that none breaks. */
    bool needs_no_tail;
    bool is_lost;
    /* The last request was given up for that reason. */
    bool was_silent;

    /* Of the present call, or the last. */
    struct answer_head head;
    uint64_t sent;
    bool was_accepted;
    bool was_resent;
    /* How far its upload has been read, and how far the host has said that it is. */
    uint64_t supplied;
    uint64_t arrived;
};

/* What a request adds to its call. */
struct extras {
    /* "Name: value", or NULL. */
    const char *headers[2];
    /* In place of the call's own. */
    const struct reader *body;
    /* If it is not 0: the silence after which the request is given up without a word. */
    int64_t hurry_ms;
};

/* One request, with the outcomes of connection_call. */
MUST_CHECK bool connection_exchange(struct connection *connection, const struct call *call,
                                    struct extras extras, const struct writer *to,
                                    struct error *err);
/* Takes an answer of bounded size. */
struct writer connection_gatherer(struct buffer *body);

/* Sends a call's `body`, and goes on with it over new connections. */
MUST_CHECK bool resumable_upload(struct connection *connection, const struct call *call,
                                 const struct reader *body, const struct writer *to,
                                 struct error *err);

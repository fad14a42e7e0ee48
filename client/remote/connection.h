/* client/remote/connection.h: requests to one host, over one pinned TLS connection that stays open.
 */
#pragma once

#include "base/stream.h"
#include "client/remote/hosts.h"

#include <curl/curl.h>

struct connection;

#define AUTO_CONNECTION AUTO(connection_release)

/* Connects on first use. Borrows `host`. */
struct connection *connection_new(const struct host *host);
void connection_release(struct connection **owner);

/* Whoever sees a connection through its troubles. Without one, each call is a single request. */
struct caretaker {
    void *context;
    const char *scratch_folder;
    void (*tell)(void *context, const char *text);
    /* Waits a little. False once the host has been out of reach for too long. */
    bool (*wait_to_retry)(void *context);
    /* Starts that time anew. */
    void (*note_progress)(void *context);
};

void connection_entrust(struct connection *connection, struct caretaker caretaker);
/* These two need a caretaker. */
bool connection_wait_to_retry(const struct connection *connection);
void connection_note_progress(const struct connection *connection);

struct call {
    const char *method;
    const char *path;
    /* "Name: value", or NULL. */
    const char *headers[3];
    /* The body is one of these two, or nothing. */
    const json_t *json;
    const struct reader *upload;
    /* The upload is so small that it does not wait for the host to accept the headers. */
    bool is_small;
    /* Optional: called many times a second, with the bytes of a good answer so far. */
    void (*tick)(void *context, uint64_t received);
    void *context;
};

/* Writes the body of a good answer to `to`. A refusal comes back as the host's own error.
 * A connection that fails or falls silent is ERROR_UNREACHABLE, and an interrupt that was caught
 * since the last call is ERROR_CANCELLED. A broken upload goes on where the host can, and is
 * ERROR_UNREACHABLE only if it must be sent anew. */
MUST_CHECK bool connection_call(struct connection *connection, const struct call *call,
                                const struct writer *to, struct error *err);
/* For an answer that is a JSON object. */
MUST_CHECK bool connection_call_json(struct connection *connection, const struct call *call,
                                     json_t **out, struct error *err);

#define TAG_CHARACTERS "\"-0123456789abcdef"
enum { TAG_CAPACITY = 80 };

struct answer_head {
    long status;
    /* The ETag, or empty. */
    char tag[TAG_CAPACITY];
    /* Where in the whole its body starts, and the size of the whole, or 0 if that is unknown. */
    uint64_t first;
    uint64_t total;
};

/* Of the answer that is being received, or the last. */
const struct answer_head *connection_head(const struct connection *connection);
/* Whether nothing has got through since a request failed. */
bool connection_is_lost(const struct connection *connection);
/* From 0 to 1: how much of what has been read of the present upload is known to have arrived. */
double connection_arrived_share(const struct connection *connection);

/* For when the count of interrupts starts again from 0. */
void connection_forget_interrupts(struct connection *connection);

/* Borrows its text from the JSON. */
struct refusal {
    enum error_code code;
    const char *message;
};

/* From a host's {"code", "message"}. */
struct refusal refusal_read(const json_t *json);
/* Always false: passes it on. */
bool connection_refusal(struct refusal refusal, const struct host *host, struct error *err);

/* How many bytes the last call sent. */
uint64_t connection_sent(const struct connection *connection);
/* Whether the host accepted the last call's headers, and so may have acted on its upload. */
bool connection_was_accepted(const struct connection *connection);
/* Whether the last answer was to a second copy of the request, whose first may have arrived too. */
bool connection_was_resent(const struct connection *connection);
/* Whether the host runs on this machine, given the port that it has just seen us call from.
 * A tunnel's near end is on loopback too, but the host then sees another port than ours. */
bool connection_is_local(const struct connection *connection, int64_t caller_port);

/* Takes note of the "urls" that the host says it has now, and of whether an upload to it is worth
 * keeping to go on with. */
void connection_learn(struct connection *connection, const json_t *urls, bool resumes);

/* Always false: says what a failure with that code means. */
bool connection_explain(CURLcode code, const struct host *host, struct error *err);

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
 * since the last call is ERROR_CANCELLED. */
MUST_CHECK bool connection_call(struct connection *connection, const struct call *call,
                                const struct writer *to, struct error *err);
/* For an answer that is a JSON object. */
MUST_CHECK bool connection_call_json(struct connection *connection, const struct call *call,
                                     json_t **out, struct error *err);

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
/* Whether the host runs on this machine, given the port that it has just seen us call from.
 * A tunnel's near end is on loopback too, but the host then sees another port than ours. */
bool connection_is_local(const struct connection *connection, int64_t caller_port);

/* Takes note of the "urls" that the host says it has now. */
void connection_learn(const struct connection *connection, const json_t *urls);

/* Always false: says what a failure with that code means. */
bool connection_explain(CURLcode code, const struct host *host, struct error *err);

/* server/pool/sibling.h: one HTTP request to another host of the pool. The caller pushes the body
 * and pulls the answer, so neither is ever held whole. All failures are ERROR_UNREACHABLE. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

/* Names the host that a request is meant for, since its address may have passed to another. */
#define MEANT_FOR_HEADER "Guestroom-Meant-For"

enum { NO_BODY = -2, BODY_OF_UNKNOWN_SIZE = -1 };

/* Only `context` must outlast sibling_open. */
struct sibling_request {
    const char *host_id;
    const char *url;
    const char *pin;
    const char *method;
    const char *target;
    const struct string_list *headers;
    int64_t body_size;
    /* Asked twice a second while it waits; true ends the wait. */
    bool (*abandoned)(void *context);
    void *context;
};

struct sibling;

/* Nothing is sent before the first wait. */
struct sibling *sibling_open(const struct sibling_request *request);
/* Waits until the other host asks for the body, or has answered without it. */
MUST_CHECK bool sibling_await_leave(struct sibling *sibling, struct error *err);
/* Once the other host has answered, it drops what it is given. */
struct writer sibling_body(struct sibling *sibling);
/* Ends the body, and waits for the answer's headers. */
MUST_CHECK bool sibling_await_head(struct sibling *sibling, struct error *err);
/* 0 until the headers are in. */
unsigned sibling_status(const struct sibling *sibling);
const struct string_list *sibling_headers(const struct sibling *sibling);
struct reader sibling_answer(struct sibling *sibling);
/* Whether a host with the pool's key has taken the connection. */
bool sibling_was_reached(const struct sibling *sibling);
/* Accepts NULL. */
void sibling_close(struct sibling *sibling);

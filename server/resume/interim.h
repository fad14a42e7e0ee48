/* server/resume/interim.h: speaks to a caller before its request has been dealt with.
 *
 * libmicrohttpd can send neither an interim answer nor one in the middle of a body, so these are
 * written to its TLS session. That is done only while its thread is in our callback, where it does
 * not use the session and has nothing half sent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct request;

/* The "102 Processing" answers of one request. Zeroed, it gives none. */
struct signs_of_life {
    const struct request *request;
    void *session;
    /* The rest is guarded. */
    bool may_send;
    uint64_t offset;
    int64_t due_ms;
    struct signs_of_life *next;
};

/* Starts them if the request asks for them. With `at_once`, the caller learns that it gets any. */
void signs_start(struct signs_of_life *signs, const struct request *request, bool at_once);
/* Bracket the time in the library's callback. */
void signs_allow(struct signs_of_life *signs);
void signs_pause(struct signs_of_life *signs);
void signs_stop(struct signs_of_life *signs);
/* For the requests whose threads are busy. Call it every second, from one that never waits long. */
void signs_send_due(void);

/* Sends the JSON reply that is set, as the connection's last. False if it can't be sent so. */
bool interim_send_reply(const struct request *request);

/* gateway/http/socket_stream.h: a socket that is read and written with waits, all of which a stop
 * cuts short. */
#pragma once

#include "base/os/socket.h"
#include "base/stream.h"

struct wire {
    os_socket socket;
    /* Becomes readable, for good, when the gateway closes. */
    os_socket stop;
    /* For each wait, or WAIT_FOREVER. */
    int64_t patience_ms;
};

/* Fails with ERROR_CANCELLED at the stop, and ERROR_TIMED_OUT when patience runs out. */
MUST_CHECK bool wire_await_readable(const struct wire *wire, struct error *err);
bool wire_is_stopped(const struct wire *wire);

/* Each borrows the wire. */
struct reader wire_reader(struct wire *wire);
struct writer wire_writer(struct wire *wire);
MUST_CHECK bool wire_send(struct wire *wire, const struct buffer *bytes, struct error *err);

/* Carries bytes both ways until both sides have ended, one fails, or the stop. */
void wires_join(const struct wire *a, const struct wire *b);

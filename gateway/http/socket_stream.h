/* gateway/http/socket_stream.h: a socket that is read and written with waits, all of which a stop
 * cuts short. */
#pragma once

#include "base/os/socket.h"
#include "base/stream.h"

struct socket_stream {
    os_socket socket;
    /* Becomes readable, for good, when the gateway closes. */
    os_socket stop;
    /* For each wait, or WAIT_FOREVER. */
    int64_t patience_ms;
};

/* Fails with ERROR_CANCELLED at the stop, and ERROR_TIMED_OUT when patience runs out. */
MUST_CHECK bool socket_stream_await_readable(const struct socket_stream *stream, struct error *err);
bool socket_stream_is_stopped(const struct socket_stream *stream);

/* Each borrows the stream. */
struct reader socket_stream_reader(struct socket_stream *stream);
struct writer socket_stream_writer(struct socket_stream *stream);
MUST_CHECK bool socket_stream_send(struct socket_stream *stream, const struct buffer *bytes,
                                   struct error *err);

/* Carries bytes both ways until both sides have ended, one fails, or the stop. */
void socket_streams_join(const struct socket_stream *a, const struct socket_stream *b);

#include "gateway/http/socket_stream.h"

#include "base/memory.h"

#include <errno.h>

enum { FLOW_BYTES = 32 * 1024 };

static bool await(const struct socket_stream *stream, bool writing, struct error *err) {
    struct socket_watch watches[] = {{stream->stop, .read = true},
                                     {stream->socket, .read = !writing, .write = writing}};
    if (!socket_wait(watches, COUNT_OF(watches), stream->patience_ms))
        return error_set(err, ERROR_TIMED_OUT, "no answer in time");
    return !watches[0].ready || error_set(err, ERROR_CANCELLED, "the run has ended");
}

bool socket_stream_await_readable(const struct socket_stream *stream, struct error *err) {
    return await(stream, false, err);
}

bool socket_stream_is_stopped(const struct socket_stream *stream) {
    return socket_wait(&(struct socket_watch){stream->stop, .read = true}, 1, 0);
}

static bool read_some(void *context, void *bytes, size_t capacity, size_t *got, struct error *err) {
    const struct socket_stream *stream = context;
    while (await(stream, false, err)) {
        if (socket_read(stream->socket, bytes, capacity, got))
            return true;
        if (errno != EAGAIN)
            return error_system(err, "the connection broke");
    }
    return false;
}

static bool write_all(void *context, const void *bytes, size_t size, struct error *err) {
    const struct socket_stream *stream = context;
    for (size_t done = 0, sent = 0; done < size; done += sent) {
        if (socket_write(stream->socket, (const char *)bytes + done, size - done, &sent))
            continue;
        if (errno != EAGAIN)
            return error_system(err, "the connection broke");
        if (!await(stream, true, err))
            return false;
        sent = 0;
    }
    return true;
}

struct reader socket_stream_reader(struct socket_stream *stream) {
    return (struct reader){read_some, stream};
}

struct writer socket_stream_writer(struct socket_stream *stream) {
    return (struct writer){write_all, stream};
}

bool socket_stream_send(struct socket_stream *stream, const struct buffer *bytes,
                        struct error *err) {
    return write_all(stream, bytes->data, bytes->size, err);
}

/* One direction of a joined pair. It reads only once all that it read before is written. */
struct flow {
    os_socket from;
    os_socket to;
    size_t size;
    size_t sent;
    bool ended;
    char bytes[FLOW_BYTES];
};

static struct socket_watch flow_watch(const struct flow *flow) {
    if (flow->sent < flow->size)
        return (struct socket_watch){flow->to, .write = true};
    return (struct socket_watch){flow->from, .read = !flow->ended};
}

static bool flow_step(struct flow *flow) {
    size_t count = 0;
    if (flow->sent == flow->size) {
        if (!socket_read(flow->from, flow->bytes, sizeof flow->bytes, &count))
            return errno == EAGAIN;
        flow->size = count;
        flow->sent = 0;
        flow->ended = count == 0;
    }
    if (flow->ended) {
        socket_end_writing(flow->to);
        return true;
    }
    if (!socket_write(flow->to, flow->bytes + flow->sent, flow->size - flow->sent, &count))
        return errno == EAGAIN;
    flow->sent += count;
    return true;
}

void socket_streams_join(const struct socket_stream *a, const struct socket_stream *b) {
    /* A side that has only stopped writing may still await an answer, but not for ever. */
    enum { HALF_CLOSED_MS = 60 * 1000 };
    struct flow out = {.from = a->socket, .to = b->socket};
    struct flow back = {.from = b->socket, .to = a->socket};
    while (!out.ended || !back.ended) {
        struct socket_watch watches[] = {
            {a->stop, .read = true}, flow_watch(&out), flow_watch(&back)};
        int64_t patience = out.ended || back.ended ? HALF_CLOSED_MS : WAIT_FOREVER;
        if (!socket_wait(watches, COUNT_OF(watches), patience) || watches[0].ready ||
            (watches[1].ready && !flow_step(&out)) || (watches[2].ready && !flow_step(&back)))
            return;
    }
}

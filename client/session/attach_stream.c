#include "client/session/attach_stream.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/session/side_thread.h"

/* The host waits 10 seconds for a stream to come back. */
enum { FIRST_WAIT_MS = 100, LONGEST_WAIT_MS = 3000, FAREWELL_MS = 1000 };

struct attach_stream {
    struct connection *connection;
    char *workspace;
    struct side_thread side;
    atomic_bool is_refused;
    atomic_bool has_broken;
    int64_t wait_ms;
};

static bool take_bytes(void *context, const void *bytes, size_t size, struct error *err) {
    (void)bytes, (void)size, (void)err;
    struct attach_stream *stream = context;
    stream->wait_ms = FIRST_WAIT_MS;
    return true;
}

/* ERROR_NONE if the host ended its answer in good order. */
static enum error_code call_host(struct attach_stream *stream, const char *method) {
    AUTO_FREE char *path = text_format("/v1/workspaces/%s/attach", stream->workspace);
    const struct call call = {
        .method = method, .path = path, .tick = side_thread_tick, .context = &stream->side};
    struct error err;
    return connection_call(stream->connection, &call, &(struct writer){take_bytes, stream}, &err)
               ? ERROR_NONE
               : err.code;
}

static bool wait_to_reopen(struct attach_stream *stream) {
    int64_t wait_ms = stream->wait_ms;
    stream->wait_ms = SMALLER(2 * wait_ms, LONGEST_WAIT_MS);
    return side_thread_pause(&stream->side, wait_ms);
}

static void *hold(void *context) {
    struct attach_stream *stream = context;
    os_bind_interrupts(&stream->side.interrupts);
    do {
        enum error_code code = call_host(stream, "GET");
        stream->has_broken = true;
        stream->is_refused =
            code == ERROR_NOT_FOUND || code == ERROR_UNAUTHORIZED || code == ERROR_PIN_MISMATCH;
    } while (!stream->is_refused && wait_to_reopen(stream));
    if (!stream->is_refused) {
        stream->side.interrupts = 0;
        connection_forget_interrupts(stream->connection);
        stream->side.give_up_ms = os_steady_ms() + FAREWELL_MS;
        call_host(stream, "DELETE");
    }
    return NULL;
}

static void release(struct attach_stream *stream) {
    connection_release(&stream->connection);
    free(stream->workspace);
    free(stream);
}

bool attach_stream_open(const struct host *host, const char *workspace, struct attach_stream **out,
                        struct error *err) {
    struct attach_stream *stream = memory_alloc(sizeof *stream);
    stream->connection = connection_new(host);
    stream->workspace = text_copy(workspace);
    stream->wait_ms = FIRST_WAIT_MS;
    if (!side_thread_start(&stream->side, hold, stream, err)) {
        release(stream);
        return false;
    }
    *out = stream;
    return true;
}

bool attach_stream_holds(struct attach_stream *stream, const char *workspace) {
    return stream && !stream->is_refused && text_equal(stream->workspace, workspace);
}

bool attach_stream_has_broken(struct attach_stream *stream) {
    return stream && atomic_exchange(&stream->has_broken, false);
}

void attach_stream_close(struct attach_stream **owner) {
    struct attach_stream *stream = STEAL(*owner);
    if (!stream)
        return;
    side_thread_stop(&stream->side, 0);
    release(stream);
}

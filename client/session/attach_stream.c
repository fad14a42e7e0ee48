#include "client/session/attach_stream.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"

/* The host waits 10 seconds for a stream to come back. */
enum { FIRST_WAIT_MS = 100, LONGEST_WAIT_MS = 3000, FAREWELL_MS = 1000 };

struct attach_stream {
    struct connection *connection;
    char *workspace;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t closing;
    atomic_int interrupts;
    atomic_bool is_refused;
    atomic_bool has_broken;
    int64_t wait_ms;
    int64_t give_up_ms;
};

static bool take_bytes(void *context, const void *bytes, size_t size, struct error *err) {
    (void)bytes, (void)size, (void)err;
    struct attach_stream *stream = context;
    stream->wait_ms = FIRST_WAIT_MS;
    return true;
}

static void give_up_when_due(void *context, uint64_t received) {
    (void)received;
    struct attach_stream *stream = context;
    if (stream->give_up_ms && os_steady_ms() > stream->give_up_ms)
        stream->interrupts++;
}

/* ERROR_NONE if the host ended its answer in good order. */
static enum error_code call_host(struct attach_stream *stream, const char *method) {
    AUTO_FREE char *path = text_format("/v1/workspaces/%s/attach", stream->workspace);
    const struct call call = {
        .method = method, .path = path, .tick = give_up_when_due, .context = stream};
    struct error err;
    return connection_call(stream->connection, &call, &(struct writer){take_bytes, stream}, &err)
               ? ERROR_NONE
               : err.code;
}

static bool wait_to_reopen(struct attach_stream *stream) {
    LOCK_SCOPE(&stream->mutex);
    if (stream->interrupts == 0)
        thread_wait_ms(&stream->closing, &stream->mutex, stream->wait_ms);
    stream->wait_ms = SMALLER(2 * stream->wait_ms, LONGEST_WAIT_MS);
    return stream->interrupts == 0;
}

static void *hold(void *context) {
    struct attach_stream *stream = context;
    os_bind_interrupts(&stream->interrupts);
    do {
        enum error_code code = call_host(stream, "GET");
        stream->has_broken = true;
        stream->is_refused =
            code == ERROR_NOT_FOUND || code == ERROR_UNAUTHORIZED || code == ERROR_PIN_MISMATCH;
    } while (!stream->is_refused && wait_to_reopen(stream));
    if (!stream->is_refused) {
        stream->interrupts = 0;
        connection_forget_interrupts(stream->connection);
        stream->give_up_ms = os_steady_ms() + FAREWELL_MS;
        call_host(stream, "DELETE");
    }
    return NULL;
}

static void release(struct attach_stream *stream) {
    connection_release(&stream->connection);
    pthread_cond_destroy(&stream->closing);
    pthread_mutex_destroy(&stream->mutex);
    free(stream->workspace);
    free(stream);
}

bool attach_stream_open(const struct host *host, const char *workspace, struct attach_stream **out,
                        struct error *err) {
    struct attach_stream *stream = memory_alloc(sizeof *stream);
    stream->connection = connection_new(host);
    stream->workspace = text_copy(workspace);
    stream->wait_ms = FIRST_WAIT_MS;
    pthread_mutex_init(&stream->mutex, NULL);
    pthread_cond_init(&stream->closing, NULL);
    if (!thread_start(hold, stream, &stream->thread, err)) {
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
    pthread_mutex_lock(&stream->mutex);
    stream->interrupts++;
    pthread_cond_signal(&stream->closing);
    pthread_mutex_unlock(&stream->mutex);
    pthread_join(stream->thread, NULL);
    release(stream);
}

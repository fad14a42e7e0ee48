/* A running agent's input, and a client's hold on a workspace's waiting agent. */
#include "server/http/api.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/live/standby.h"
#include "server/run/queue.h"
#include "server/store/workspaces.h"

enum { MOST_INPUT_BYTES = 256 * 1024, MOST_KEY_BYTES = 255, LOOK_EVERY_MS = 100 };
enum { KEEP_ALIVE_MS = 5000 };

bool api_input_begin(struct request *request, struct error *err) {
    return request_limit_body(request, MOST_INPUT_BYTES, "message", err);
}

static bool check_input(const struct request *request, const struct run *run, const json_t *body,
                        struct error *err) {
    const char *text = json_get_text(body, "text");
    const char *key = request_header(request, "Idempotency-Key");
    if (key && strlen(key) > MOST_KEY_BYTES)
        return error_set(err, ERROR_BAD_REQUEST, "an Idempotency-Key has at most %d bytes",
                         MOST_KEY_BYTES);
    if (!run)
        return inbox_too_late(err);
    if (!run->takes_input)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s runs a script and takes no messages; cancel the run, or wait for it",
                         run->asked.agent);
    return !text || run_request_check_prompt_size(strlen(text), &request->limits, err);
}

bool api_input(struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    const char *key = request_header(request, "Idempotency-Key");
    AUTO_JSON json_t *body = NULL;
    AUTO_FREE char *question = NULL;
    if (!request_json(request, &body, err) || !check_input(request, run, body, err) ||
        !inbox_post(run->inbox, body, text_is_empty(key) ? NULL : key, &question, err))
        return false;
    stop_signal_wake(&run->stop);
    AUTO_JSON json_t *reply = json_pack("{ss ss ss*}", "id", run->id, "taken_as",
                                        question ? "answer" : "message", "question", question);
    return reply_json(request, 202, reply);
}

struct attach_stream {
    const struct request *request;
    struct standbys *standbys;
    char *workspace;
    const char *unsent;
};

static void detach(void *state) {
    AUTO_FREE struct attach_stream *stream = state;
    standbys_count_client(stream->standbys, stream->workspace, -1);
    free(stream->workspace);
}

/* False once there is no more to wait for. */
static bool await_keep_alive(const struct attach_stream *stream) {
    const struct request *request = stream->request;
    for (int waited = 0; waited < KEEP_ALIVE_MS; waited += LOOK_EVERY_MS) {
        if (request->service->draining || request_is_abandoned(request))
            return false;
        os_sleep_ms(LOOK_EVERY_MS);
    }
    struct workspace_record record;
    struct error err;
    return workspaces_get(request->service->store, &request->peer, stream->workspace, &record,
                          &err) ||
           err.code != ERROR_NOT_FOUND;
}

static bool read_stream(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    (void)err;
    struct attach_stream *stream = context;
    if (*stream->unsent == '\0' && await_keep_alive(stream))
        stream->unsent = ": keep-alive\n\n";
    *got = SMALLER(capacity, strlen(stream->unsent));
    memcpy(bytes, stream->unsent, *got);
    stream->unsent += *got;
    return true;
}

bool api_attach(struct request *request, struct error *err) {
    if (!service_check_open(request->service, err))
        return false;
    struct attach_stream *stream = memory_alloc(sizeof *stream);
    *stream = (struct attach_stream){request, request->service->standbys, text_copy(request->id),
                                     "id: 1\nevent: attached\ndata: {}\n\n"};
    standbys_count_client(stream->standbys, stream->workspace, 1);
    request_keep(request, stream, detach);
    reply_stream(request, 200, "text/event-stream", (struct reader){read_stream, stream});
    reply_header(request, "Cache-Control", "no-store");
    return true;
}

bool api_detach(struct request *request, struct error *err) {
    (void)err;
    standbys_end_waiting(request->service->standbys, request->id);
    return reply_bytes(request, 204, NULL, "", 0);
}

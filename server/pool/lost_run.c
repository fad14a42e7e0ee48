#include "server/pool/lost_run.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/http/route.h"
#include "server/run/result.h"
#include "server/store/log.h"
#include "server/store/pool/directory.h"

#include <inttypes.h>

/* Long enough for an upgrade or a reboot. A client takes what it is told after that for good. */
enum { RESULT_PATIENCE_MS = 60 * 1000 };

static void interrupt(struct run_summary *summary, const json_t *host) {
    struct error cause;
    error_format(&cause, ERROR_INTERRUPTED,
                 run_summary_has_ended(summary)
                     ? "the run had ended, but its result is on the pool's host %s, which is down; "
                       "send it again, and another host takes it"
                     : "the run was interrupted: the pool's host %s went down before it ended; "
                       "send it again, and another host takes it",
                 json_get_text(host, "name"));
    cause.retry_after = 0;
    run_summary_end(summary, &cause);
    summary->commits = 0;
    summary->workspace_version = RUN_UNKNOWN;
}

bool lost_runs_interrupt(struct store *store, const json_t *host, struct error *err) {
    AUTO_RUN_SUMMARIES struct run_summaries runs = {0};
    if (!directory_unfinished_runs(store, json_get_text(host, "id"), &runs, err))
        return false;
    for (size_t i = 0; i < runs.count; i++) {
        struct run_summary *run = &runs.items[i];
        bool was_first = false;
        interrupt(run, host);
        if (!directory_finish_run(store, run, &was_first, err))
            return false;
        if (was_first)
            log_add(store, "run", run->peer,
                    json_pack("{ss ss ss}", "run", run->id, "status", "failed", "error_code",
                              "interrupted"),
                    "%s interrupted, since host %s is down, run %s", run->agent,
                    json_get_text(host, "name"), run->id);
    }
    return true;
}

static bool begin(struct request *request, struct error *err) {
    request->sink = writer_to_nowhere();
    return request_limit_body(request, (uint64_t)request->limits.upload_bytes, "upload", err);
}

/* Its earlier events are gone with the host, so this one follows whichever was seen last. */
static bool reply_last_event(struct request *request, const json_t *result) {
    AUTO_FREE char *data = json_to_text(result);
    const char *seen = request_header(request, "Last-Event-ID");
    uint64_t last = seen ? SMALLER(strtoull(seen, NULL, 10), INT32_MAX) : 0;
    AUTO_FREE char *event =
        text_format("id: %" PRIu64 "\nevent: result\ndata: %s\n\n", last + 1, data);
    return reply_bytes(request, 200, "text/event-stream", event, strlen(event));
}

static bool handle(struct request *request, struct error *err) {
    const struct run_summary *summary = request->state;
    const char *part = request->id ? strstr(request->path, request->id) + strlen(request->id) : "";
    part += *part == '/';
    AUTO_JSON json_t *result =
        result_blank(summary, request_header_has(request, "Prefer", "return=minimal"));
    if (text_starts_with(part, "events") ||
        (!request->id && request_header_has(request, "Accept", "text/event-stream")))
        return reply_last_event(request, result);
    if (text_equal(request->method, "DELETE") || (*part && !text_starts_with(part, "cancel")))
        return error_set(err, text_starts_with(part, "input") ? ERROR_CONFLICT : ERROR_NOT_FOUND,
                         "%s", summary->failure.message);
    bool is_async = !request->id && request_header_has(request, "Prefer", "respond-async");
    return reply_json(request, is_async ? 202 : 200, result);
}

static void free_summary(void *summary) {
    run_summary_free(summary);
    free(summary);
}

bool lost_run_answer(struct request *request, const char *id, const json_t *host,
                     struct error *err) {
    static const struct route answering = {.begin = begin, .handle = handle};
    struct store *store = request->service->store;
    struct run_summary *summary = memory_alloc(sizeof *summary);
    request_keep(request, summary, free_summary);
    if (!lost_runs_interrupt(store, host, err) ||
        !directory_get_run(store, &request->peer, id, summary, err))
        return false;
    if (summary->failure.code != ERROR_INTERRUPTED) {
        if (json_get_integer(host, "silent_ms") < RESULT_PATIENCE_MS)
            return error_set(err, ERROR_UNREACHABLE,
                             "the run's result is on the pool's host %s, which is down and may "
                             "come back; try again within a minute",
                             json_get_text(host, "name"));
        interrupt(summary, host);
    }
    request->rerouted = &answering;
    return true;
}

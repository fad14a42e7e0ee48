/* GET /v1/runs, a run's result, and cancelling or deleting it. */
#include "server/http/api.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "server/http/reply.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/run/result.h"
#include "server/run/space.h"

enum { USUAL_LIST_LENGTH = 100, LONGEST_LIST = 10000 };
/* Above this, base64 costs a slow link more than another request does. */
enum { MOST_CARRIED_BYTES = 64 * KB };

bool api_list_runs(struct request *request, struct error *err) {
    const char *asked = request_query(request, "limit");
    int64_t most = USUAL_LIST_LENGTH;
    if (asked && (!amount_parse(asked, UNIT_COUNT, &most, err) || most < 1 || most > LONGEST_LIST))
        return error_set(err, ERROR_BAD_REQUEST, "limit must be a number from 1 to %d",
                         LONGEST_LIST);
    AUTO_RUN_SUMMARIES struct run_summaries runs = {0};
    if (!runs_list(request->service->store, &request->peer, (int)most, &runs, err))
        return false;
    AUTO_JSON json_t *body = json_pack("{so}", "runs", run_summaries_to_json(&runs, FOR_PEER));
    return reply_json(request, 200, body);
}

static bool wants_brief(const struct request *request) {
    return request_header_has(request, "Prefer", "return=minimal");
}

static void add_blank(const struct request *request, const struct run_summary *summary,
                      struct buffer *out) {
    AUTO_JSON json_t *result = result_blank(summary, wants_brief(request));
    AUTO_FREE char *text = json_to_text(result);
    buffer_format(out, "%s\n", text);
}

/* Of a run that no thread is working on. Only a full disk leaves such a run unfinished. */
static bool format_stored(const struct request *request, const char *id, struct buffer *text,
                          struct error *err) {
    static const struct error disk_full = {
        ERROR_DISK_FULL, 0, "the host's disk is full, so the run's result could not be stored"};
    AUTO_RUN_SUMMARY struct run_summary summary = {0};
    if (!runs_get(request->service->store, &request->peer, id, &summary, err))
        return false;
    if (!run_summary_has_ended(&summary))
        run_summary_end(&summary, &disk_full);
    add_blank(request, &summary, text);
    return true;
}

/* False if the file is too large, or can't be read. */
static bool carry_file(const char *path, const char *field, struct buffer *out) {
    AUTO_BUFFER struct buffer bytes = {0};
    struct error left_for_its_route;
    if (!file_read(path, MOST_CARRIED_BYTES, &bytes, &left_for_its_route))
        return false;
    AUTO_FREE char *encoded = base64_encode(bytes.data, bytes.size);
    buffer_format(out, ",\"%s\":\"%s\"", field, encoded);
    return true;
}

/* The result may be dropped once its edits are sent. So where there are commits, the peer asks for
 * the edits when it has stored those. */
static void carry_files(const char *state, const char *id, bool has_edits,
                        struct result_body *body) {
    AUTO_FREE char *commits = folder_result_file(state, id, COMMITS_FILE);
    AUTO_FREE char *compact = folder_result_file(state, id, COMPACT_FILE);
    AUTO_FREE char *plain = folder_result_file(state, id, EDITS_FILE);
    if (file_exists(commits))
        carry_file(commits, "commits_base64", &body->rest);
    else if (has_edits)
        body->carries_edits =
            carry_file(file_exists(compact) ? compact : plain, "edits_base64", &body->rest);
}

/* To make a patch itself, a client must start libgit2, which reads all of the system's
 * certificates.
 */
static void carry_patch(struct result_body *body) {
    enum { MOST_TAIL_BYTES = 2 * KB };
    char tail[MOST_TAIL_BYTES];
    size_t got = 0;
    if (!os_read_at(body->stored.fd, tail, sizeof tail, body->stored.size, &got) || got == 0 ||
        got == sizeof tail)
        return;
    *tail = '{';
    AUTO_JSON json_t *rest = json_parse(tail, got);
    const json_t *patch = json_object_get(rest, "patch");
    AUTO_FREE char *text = json_is_string(patch) ? json_to_text(patch) : NULL;
    if (text)
        buffer_format(&body->rest, ",\"patch\":%s", text);
}

bool api_open_result(const struct request *request, const char *id, bool may_carry,
                     struct result_body *out, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, id);
    AUTO_FREE char *path = folder_result_file(request->service->state, id, RESULT_FILE);
    *out = (struct result_body){.stored.fd = run ? -1 : os_open(path, OPEN_READ)};
    if (run) {
        LOCK_SCOPE(&run->mutex);
        add_blank(request, &run->summary, &out->rest);
        return true;
    }
    if (out->stored.fd < 0)
        return format_stored(request, id, &out->rest, err);
    if (!wants_brief(request)) {
        struct file_stamp stamp;
        if (!os_stat_fd(out->stored.fd, &stamp))
            return error_system(err, "cannot read the result");
        out->stored.size = stamp.size;
        return true;
    }
    bool has_edits = false;
    if (!result_find_head(out->stored.fd, &out->stored, &has_edits, err))
        return false;
    buffer_format(&out->rest, ",\"has_edits\":%s", has_edits ? "true" : "false");
    if (may_carry)
        carry_files(request->service->state, id, has_edits, out);
    if (out->carries_edits)
        carry_patch(out);
    buffer_add_text(&out->rest, "}\n");
    return true;
}

static bool read_result(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct result_body *body = context;
    struct reader stored = slice_reader(&body->stored);
    if (body->stored.size > 0)
        return reader_read(&stored, bytes, capacity, got, err);
    *got = SMALLER(capacity, body->rest.size);
    memcpy(bytes, buffer_text(&body->rest), *got);
    buffer_drop_front(&body->rest, *got);
    return true;
}

struct reader api_result_reader(struct result_body *body) {
    return (struct reader){read_result, body};
}

void api_close_result(struct result_body *body) {
    cleanup_close(&body->stored.fd);
    buffer_free(&body->rest);
}

static void release_result(void *state) {
    api_close_result(state);
    free(state);
}

bool api_reply_result(struct request *request, const char *id, unsigned status, struct error *err) {
    struct result_body *body = memory_alloc(sizeof *body);
    request_keep(request, body, release_result);
    if (!api_open_result(request, id, false, body, err))
        return false;
    if (body->stored.fd < 0)
        return reply_bytes(request, status, JSON_TYPE, body->rest.data, body->rest.size);
    return body->rest.size == 0
               ? reply_file(request, status, JSON_TYPE, steal_fd(&body->stored.fd), err)
               : reply_stream(request, status, JSON_TYPE, api_result_reader(body));
}

bool api_reply_final_result(struct request *request, const char *id, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, id);
    while (run && !run_await(run, UINT64_MAX, LOOK_FOR_CALLER_MS))
        if (request_is_abandoned(request))
            return error_set(err, ERROR_INTERRUPTED, "the run goes on; GET /v1/runs/%s", id);
    return api_reply_result(request, id, 200, err);
}

bool api_run(struct request *request, struct error *err) {
    return api_reply_result(request, request->id, 200, err);
}

bool api_cancel_run(struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    if (run)
        queue_stop(request->service->queue, run,
                   &(struct error){ERROR_CANCELLED, 0, "the run was cancelled"});
    return api_reply_final_result(request, request->id, err);
}

bool api_check_ended(const struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    return !run ||
           error_set(err, ERROR_NOT_FINISHED, "the run has not ended; wait for it, or cancel it");
}

bool api_delete_run(struct request *request, struct error *err) {
    if (!api_check_ended(request, err) ||
        !space_drop_result(request->service, request->id, DROP_DELETED, err))
        return false;
    store_share_now(request->service->store);
    return reply_bytes(request, 204, NULL, "", 0);
}

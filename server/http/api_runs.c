/* GET /v1/runs, a run's result, and cancelling or deleting it. */
#include "server/http/api.h"

#include "base/os/file.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/run/result.h"
#include "server/run/space.h"

enum { USUAL_LIST_LENGTH = 100, LONGEST_LIST = 10000 };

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
    result_format_blank(&summary, text);
    return true;
}

bool api_open_result(const struct request *request, const char *id, int *file, struct buffer *text,
                     struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, id);
    AUTO_FREE char *path = folder_result_file(request->service->state, id, RESULT_FILE);
    *file = run ? -1 : os_open(path, OPEN_READ);
    if (!run)
        return *file >= 0 || format_stored(request, id, text, err);
    LOCK_SCOPE(&run->mutex);
    result_format_blank(&run->summary, text);
    return true;
}

bool api_reply_result(struct request *request, const char *id, unsigned status, struct error *err) {
    int file = -1;
    AUTO_BUFFER struct buffer text = {0};
    if (!api_open_result(request, id, &file, &text, err))
        return false;
    return file < 0 ? reply_bytes(request, status, JSON_TYPE, text.data, text.size)
                    : reply_file(request, status, JSON_TYPE, file, err);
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
    return api_check_ended(request, err) &&
           space_drop_result(request->service, request->id, DROP_DELETED, err) &&
           reply_bytes(request, 204, NULL, "", 0);
}

/* A run's edits as a patch, an archive or the edits file. The first two are made as they are sent.
 */
#include "server/http/api.h"

#include "base/file.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/worker/worker.h"

struct format {
    const char *ending;
    const char *type;
    enum job_kind job;
};

static const struct format patch = {"patch", "text/x-diff", JOB_PATCH};
static const struct format tar_gz = {"tar.gz", "application/gzip", JOB_TAR_GZ};
static const struct format zip = {"zip", "application/zip", JOB_ZIP};

static void release_worker(void *state) {
    AUTO_WORKER struct worker *worker = state;
}

static bool find_edits(const struct request *request, char **path, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    if (run)
        return error_set(err, ERROR_NOT_FINISHED,
                         "the run has not ended; wait for it, or cancel it");
    *path = folder_result_file(request->service->state, request->id, EDITS_FILE);
    return true;
}

static bool send_as(struct request *request, const struct format *format, struct error *err) {
    AUTO_FREE char *path = NULL;
    if (!find_edits(request, &path, err))
        return false;
    /* A run that never got to change anything has no edits file. */
    struct tree_job job = {format->job, .edits = file_exists(path) ? path : NULL,
                           .limits = request->limits};
    struct worker *worker = NULL;
    if (!request_await_worker(request, err) || !worker_start(&job, &worker, err))
        return false;
    request_keep(request, worker, release_worker);

    AUTO_FREE char *name =
        text_format("attachment; filename=\"%s.%s\"", request->id, format->ending);
    reply_stream(request, 200, format->type, worker_output(worker));
    reply_header(request, "Content-Disposition", name);
    return true;
}

bool api_patch(struct request *request, struct error *err) {
    return send_as(request, &patch, err);
}

bool api_archive(struct request *request, struct error *err) {
    const char *asked = request_query(request, "format");
    if (text_equal_any_case(asked, zip.ending))
        return send_as(request, &zip, err);
    if (!asked || text_equal_any_case(asked, tar_gz.ending) || text_equal_any_case(asked, "tgz"))
        return send_as(request, &tar_gz, err);
    return error_set(err, ERROR_BAD_REQUEST, "format must be tar.gz or zip, not \"%.50s\"", asked);
}

bool api_edits(struct request *request, struct error *err) {
    AUTO_FREE char *path = NULL;
    if (!find_edits(request, &path, err))
        return false;
    if (!file_exists(path))
        return error_set(err, ERROR_NOT_FOUND, "the run returned no edits; its result says why");
    return reply_file(request, 200, "application/octet-stream", os_open(path, OPEN_READ), err);
}

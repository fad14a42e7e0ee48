/* A run's edits as a patch, an archive or the edits file. The first two are made as they are sent.
 */
#include "server/http/api.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/http/reply.h"
#include "server/resume/range.h"
#include "server/run/folders.h"
#include "server/run/kept_edits.h"
#include "server/store/runs.h"
#include "server/worker/worker.h"

struct format {
    const char *ending;
    const char *type;
    enum job_kind job;
};

static const struct format patch = {"patch", "text/x-diff", JOB_PATCH};
static const struct format tar_gz = {"tar.gz", "application/gzip", JOB_TAR_GZ};
static const struct format zip = {"zip", "application/zip", JOB_ZIP};

/* Its bytes come from a worker or from a file. */
struct download {
    const struct request *request;
    struct plain_edits plain;
    struct worker *worker;
    /* The worker's first byte, which is awaited before the status is chosen. */
    char first;
    size_t first_size;
    /* The answer reaches the end of the edits. */
    bool complete;
    bool is_head;
};

static void download_free(void *state) {
    AUTO_FREE struct download *download = state;
    const struct request *request = download->request;
    worker_release(&download->worker);
    plain_edits_free(&download->plain);
    struct error err;
    bool was_sent = download->complete && request->is_delivered && !download->is_head;
    if (was_sent && !runs_note_fetched(request->service->store, request->id, &err))
        fprintf(stderr, "guestroom: cannot note a result as fetched: %s\n", err.message);
}

static struct download *download_new(struct request *request) {
    struct download *download = memory_alloc(sizeof *download);
    *download = (struct download){request, .is_head = text_equal(request->method, "HEAD")};
    request_keep(request, download, download_free);
    return download;
}

static bool read_export(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct download *download = context;
    if (download->first_size > 0) {
        *(char *)bytes = download->first;
        *got = 1;
        download->first_size = 0;
        return true;
    }
    struct reader output = worker_output(download->worker);
    if (!reader_read(&output, bytes, capacity, got, err))
        return false;
    download->complete = *got == 0;
    return true;
}

/* What a run has stored never changes. */
static bool send_file(struct request *request, struct download *download, const char *path,
                      struct error *err) {
    AUTO_FREE char *version = text_format("%s/%s", request->id, path_name(path));
    return reply_range(request, os_open(path, OPEN_READ), version, &download->complete, err);
}

static bool find_plain(struct request *request, struct download *download, struct error *err) {
    return request_await_worker(request, err) &&
           kept_edits_find_plain(request->service->state, request->id, &request->limits,
                                 &download->plain, err);
}

static bool send_as(struct request *request, const struct format *format, struct error *err) {
    struct download *download = download_new(request);
    if (!api_check_ended(request, err) || !find_plain(request, download, err))
        return false;
    struct tree_job job = {format->job, .edits = download->plain.path, .limits = request->limits};
    if (!worker_start(&job, &download->worker, err))
        return false;
    struct reader output = worker_output(download->worker);
    if (!reader_read(&output, &download->first, 1, &download->first_size, err))
        return false;

    AUTO_FREE char *name =
        text_format("attachment; filename=\"%s.%s\"", request->id, format->ending);
    reply_stream(request, 200, format->type, (struct reader){read_export, download});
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
    const char *form = request_query(request, "form");
    if (form && !text_equal(form, "compact") && !text_equal(form, "originals"))
        return error_set(err, ERROR_BAD_REQUEST, "form must be compact or originals, not \"%.50s\"",
                         form);
    if (!api_check_ended(request, err))
        return false;
    struct download *download = download_new(request);
    const char *const names[] = {!form                         ? EDITS_FILE
                                 : text_equal(form, "compact") ? COMPACT_FILE
                                                               : ORIGINALS_FILE,
                                 EDITS_FILE};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = folder_result_file(request->service->state, request->id, names[i]);
        if (file_exists(path))
            return send_file(request, download, path, err);
    }
    if (!find_plain(request, download, err))
        return false;
    if (!download->plain.path)
        return error_set(err, ERROR_NOT_FOUND, "the run returned no edits; its result says why");
    return send_file(request, download, download->plain.path, err);
}

/* A run's edits as a patch, an archive or the edits file. The first two are made as they are sent.
 */
#include "server/http/api.h"

#include "base/channel.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/http/reply.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "transfer/edits/export.h"
#include "transfer/edits/patch.h"

enum { CHANNEL_BYTES = 256 * 1024 };

struct format {
    const char *ending;
    const char *type;
    bool (*write)(const struct edits *edits, const struct writer *to, struct error *err);
};

static bool write_tar_gz(const struct edits *edits, const struct writer *to, struct error *err) {
    return export_write(edits, EXPORT_TAR_GZ, to, err);
}

static bool write_zip(const struct edits *edits, const struct writer *to, struct error *err) {
    return export_write(edits, EXPORT_ZIP, to, err);
}

static const struct format patch = {"patch", "text/x-diff", patch_write};
static const struct format tar_gz = {"tar.gz", "application/gzip", write_tar_gz};
static const struct format zip = {"zip", "application/zip", write_zip};

struct download {
    const struct format *format;
    /* NULL for a run that never got to change anything. */
    struct edits *edits;
    struct channel *channel;
    pthread_t thread;
    bool started;
};

static void *produce(void *context) {
    const struct download *download = context;
    struct writer to = channel_writer(download->channel);
    struct error err;
    if (download->format->write(download->edits ? download->edits : &edits_none, &to, &err))
        channel_finish(download->channel);
    else
        channel_fail(download->channel, &err);
    return NULL;
}

static void download_free(void *state) {
    AUTO_FREE struct download *download = state;
    channel_fail(download->channel, &(struct error){.code = ERROR_CANCELLED});
    if (download->started)
        pthread_join(download->thread, NULL);
    channel_free(download->channel);
    edits_release(&download->edits);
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
    struct download *download = memory_alloc(sizeof *download);
    download->format = format;
    download->channel = channel_new(CHANNEL_BYTES);
    request_keep(request, download, download_free);
    download->started = (!file_exists(path) || edits_open(path, &download->edits, err)) &&
                        thread_start(produce, download, &download->thread, err);
    if (!download->started)
        return false;

    AUTO_FREE char *name =
        text_format("attachment; filename=\"%s.%s\"", request->id, format->ending);
    reply_stream(request, 200, format->type, channel_reader(download->channel));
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

/* A project's git history on its way in, and an agent's commits on their way out. Both are bytes
 * that only a jail or the peer reads. */
#include "server/http/api.h"

#include "base/file.h"
#include "base/memory.h"
#include "server/git/git_folder.h"
#include "server/http/intake.h"
#include "server/http/reply.h"
#include "server/resume/range.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/run/space.h"

#define DRAFT GIT_FOLDER "/draft"

struct part {
    struct lease *lease;
    int64_t after;
    int64_t most;
    /* Of the earlier parts. */
    uint64_t bytes;
    /* What the workspace may come to on disk. */
    int64_t room;
    uint64_t received;
    int fd;
};

static void release_part(void *state) {
    AUTO_FREE struct part *part = state;
    cleanup_close(&part->fd);
    if (part->lease)
        git_folder_discard(part->lease->folder, DRAFT);
    lease_release(&part->lease);
}

static bool add_to_part(void *context, const void *bytes, size_t size, struct error *err) {
    struct part *part = context;
    part->received += size;
    if (limit_exceeded(part->most, part->bytes + part->received))
        return error_set(err, ERROR_TOO_LARGE, "the history is over this host's limit of %s",
                         amount_show(part->most, UNIT_BYTES).text);
    if (limit_exceeded(part->room, part->lease->bytes + part->received))
        return error_set(err, ERROR_DISK_FULL,
                         "the host has no room for this history; try later, or send less");
    return os_write(part->fd, bytes, size) || error_system(err, "cannot store the history");
}

bool api_history_begin(struct request *request, struct error *err) {
    struct intake *intake = NULL;
    if (!intake_open(request, &intake, err))
        return false;
    struct part *part = memory_alloc(sizeof *part);
    *part = (struct part){.most = request->limits.unpacked_bytes, .fd = -1};
    request_keep(request, part, release_part);
    const char *after = request_query(request, "after");
    if (!after || !amount_parse(after, UNIT_COUNT, &part->after, err))
        return error_set(err, ERROR_BAD_REQUEST,
                         "\"after\" must be the number of parts that this one follows");
    if (!lease_take(request->service, &request->peer, request->id, &part->lease, err) ||
        !space_allow(part->lease, &request->limits, &part->room, err))
        return false;

    const char *workspace = part->lease->folder;
    if (part->after > 0 && part->after != git_folder_count(workspace, GIT_HISTORY, &part->bytes))
        return error_set(err, ERROR_CONFLICT,
                         "the workspace holds another history; send all of it, with after=0");
    if (part->after == 0)
        git_folder_discard(workspace, GIT_FOLDER);
    AUTO_FREE char *folder = path_join(workspace, GIT_HISTORY);
    AUTO_FREE char *draft = path_join(workspace, DRAFT);
    if (!folder_make(folder, err))
        return false;
    part->fd = os_open(draft, OPEN_TRUNCATE);
    request->sink = (struct writer){add_to_part, part};
    return part->fd >= 0 || error_system(err, "cannot store the history");
}

bool api_history(struct request *request, struct error *err) {
    struct part *part = request->state;
    int64_t parts = part->after + (part->received > 0);
    AUTO_FREE char *draft = path_join(part->lease->folder, DRAFT);
    AUTO_FREE char *path = git_folder_file(part->lease->folder, GIT_HISTORY, parts);
    if (part->received > 0 &&
        !(os_sync(part->fd) && close(steal_fd(&part->fd)) == 0 && os_rename(draft, path)))
        return error_system(err, "cannot store the history");
    /* Free for the next request before the peer has this answer. */
    request_keep(request, NULL, NULL);
    AUTO_JSON json_t *body = json_pack("{sI}", "parts", (json_int_t)parts);
    return reply_json(request, 200, body);
}

bool api_commits(struct request *request, struct error *err) {
    AUTO_RUN struct run *run = queue_find(request->service->queue, request->id);
    AUTO_FREE char *path = folder_result_file(request->service->state, request->id, COMMITS_FILE);
    if (run)
        return error_set(err, ERROR_NOT_FINISHED,
                         "the run has not ended; wait for it, or cancel it");
    if (!file_exists(path))
        return error_set(err, ERROR_NOT_FOUND, "the run returned no commits");
    return reply_range(request, os_open(path, OPEN_READ), path, NULL, err);
}

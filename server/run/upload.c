#include "server/run/upload.h"

#include "base/memory.h"
#include "server/run/space.h"
#include "server/worker/worker.h"

/* For each peer, so that one's slow uploads take nothing from another. */
enum { MOST_UPLOADS_PER_PEER = 72 };

struct upload {
    struct lease *lease;
    const struct limits *limits;
    struct worker *worker;

    int64_t peer_id;
    struct upload *next;
};

static struct upload *uploads;
static pthread_mutex_t uploads_mutex = PTHREAD_MUTEX_INITIALIZER;

static bool enlist(struct upload *upload, struct error *err) {
    LOCK_SCOPE(&uploads_mutex);
    size_t others = 0;
    for (const struct upload *each = uploads; each; each = each->next)
        others += each->peer_id == upload->peer_id;
    upload->next = uploads;
    uploads = upload;
    if (others < MOST_UPLOADS_PER_PEER)
        return true;
    error_format(err, ERROR_BUSY, "you have %zu uploads under way; wait for one to end", others);
    err->retry_after = 5;
    return false;
}

static void delist(const struct upload *upload) {
    LOCK_SCOPE(&uploads_mutex);
    for (struct upload **link = &uploads; *link; link = &(*link)->next)
        if (*link == upload) {
            *link = upload->next;
            return;
        }
}

bool upload_start(struct lease *lease, const struct peer *peer, const struct limits *limits,
                  enum upload_kind kind, struct upload **out, struct error *err) {
    struct upload *upload = memory_alloc(sizeof *upload);
    *upload = (struct upload){lease, limits, .peer_id = peer->id};
    struct tree_job job = {kind == UPLOAD_DELTA ? JOB_UPDATE : JOB_FILL, lease->folder,
                           .limits = *limits};
    if (!enlist(upload, err) || !lease_begin_change(lease, err) ||
        !worker_start(&job, &upload->worker, err)) {
        upload_free(upload);
        return false;
    }
    *out = upload;
    return true;
}

struct writer upload_writer(struct upload *upload) {
    return worker_input(upload->worker);
}

bool upload_finish(struct upload *upload, struct error *err) {
    uint64_t bytes = 0;
    bool unpacked = worker_finish(upload->worker, &bytes, err);
    worker_release(&upload->worker);
    delist(upload);
    if (!unpacked || !lease_end_change(upload->lease, bytes, err))
        return false;
    if (space_make_fit(upload->lease->service, upload->limits, err))
        return true;
    upload->lease->doomed = true;
    return false;
}

void upload_free(struct upload *upload) {
    if (!upload)
        return;
    worker_release(&upload->worker);
    delist(upload);
    free(upload);
}

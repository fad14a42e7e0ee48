#include "server/run/upload.h"

#include "base/memory.h"
#include "server/resume/kept.h"
#include "server/run/space.h"
#include "server/worker/worker.h"
#include "transfer/workspace/headroom.h"

enum { MEASURE_EVERY_BYTES = 4 * 1024 * 1024 };

struct upload {
    struct lease *lease;
    const struct limits *limits;
    struct worker *worker;
    size_t unmeasured_bytes;
};

/* Where its share may be too small for this project, the peer's parked uploads make way. */
static bool find_room(const struct lease *lease, const struct limits *limits, int64_t *out,
                      struct error *err) {
    if (!space_allow(lease, limits, out, err))
        return false;
    bool is_ample = limits->unpacked_bytes > 0 && *out / 2 >= limits->unpacked_bytes;
    return is_ample || !kept_uploads_drop_parked(lease->peer_id) ||
           space_allow(lease, limits, out, err);
}

bool upload_start(struct lease *lease, const struct peer *peer, const struct limits *limits,
                  enum upload_kind kind, struct upload **out, struct error *err) {
    struct upload *upload = memory_alloc(sizeof *upload);
    *upload = (struct upload){lease, .limits = limits};
    struct tree_job job = {kind == UPLOAD_DELTA ? JOB_UPDATE : JOB_FILL, lease->folder,
                           .limits = *limits};
    if (!lease_begin_upload(lease, peer, kind == UPLOAD_ARCHIVE, err) ||
        !find_room(lease, limits, &job.limits.disk_bytes, err) ||
        !worker_start(&job, &upload->worker, err)) {
        upload_free(upload);
        return false;
    }
    *out = upload;
    return true;
}

/* Always false. A packed project can outgrow the disk faster than room is made for it, so the room
 * is made for the next try. */
static bool note_failure(const struct upload *upload, const struct error *err) {
    struct error unheard;
    if (err->code == ERROR_DISK_FULL &&
        !space_free_disk(upload->lease, upload->limits,
                         2 * (uint64_t)upload->limits->unpacked_bytes, &unheard))
        fprintf(stderr, "guestroom: cannot make room: %s\n", unheard.message);
    return false;
}

/* The worker knows only what room there was at the start, and other uploads take from it too. */
static bool check_room(struct upload *upload, struct error *err) {
    int64_t allowed = 0;
    upload->unmeasured_bytes = 0;
    return space_allow(upload->lease, upload->limits, &allowed, err) &&
           headroom_check_share(allowed, lease_incoming_bytes(upload->lease), err);
}

static bool write_part(void *context, const void *bytes, size_t size, struct error *err) {
    struct upload *upload = context;
    struct writer input = worker_input(upload->worker);
    upload->unmeasured_bytes += size;
    return (writer_write(&input, bytes, size, err) || note_failure(upload, err)) &&
           (upload->unmeasured_bytes < MEASURE_EVERY_BYTES || check_room(upload, err));
}

struct writer upload_writer(struct upload *upload) {
    return (struct writer){write_part, upload};
}

bool upload_finish(struct upload *upload, struct error *err) {
    uint64_t bytes = 0;
    bool had_tree = upload->lease->staging;
    bool unpacked = worker_finish(upload->worker, &bytes, err);
    worker_release(&upload->worker);
    if (!unpacked)
        return note_failure(upload, err);
    if (!lease_end_change(upload->lease, bytes, err))
        return false;
    /* A change that was made stands. If it does not fit after all, the next run is refused. */
    if (space_make_fit(upload->lease, upload->limits, err) || had_tree)
        return true;
    upload->lease->doomed = true;
    return false;
}

void upload_free(struct upload *upload) {
    if (!upload)
        return;
    worker_release(&upload->worker);
    free(upload);
}

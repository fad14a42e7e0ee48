#include "server/run/upload.h"

#include "base/memory.h"
#include "server/run/space.h"
#include "server/worker/worker.h"

struct upload {
    struct lease *lease;
    const struct limits *limits;
    struct worker *worker;
};

bool upload_start(struct lease *lease, const struct limits *limits, enum upload_kind kind,
                  struct upload **out, struct error *err) {
    struct upload *upload = memory_alloc(sizeof *upload);
    *upload = (struct upload){lease, .limits = limits};
    struct tree_job job = {kind == UPLOAD_DELTA ? JOB_UPDATE : JOB_FILL, lease->folder,
                           .limits = *limits};
    if (!lease_begin_change(lease, err) || !worker_start(&job, &upload->worker, err)) {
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
    free(upload);
}

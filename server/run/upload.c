#include "server/run/upload.h"

#include "base/channel.h"
#include "base/memory.h"
#include "base/thread.h"
#include "server/run/space.h"

/* For each peer, so that one's slow uploads take nothing from another. */
enum { MOST_UPLOADS_PER_PEER = 72, CHANNEL_BYTES = 512 * 1024 };

struct upload {
    struct lease *lease;
    const struct limits *limits;
    enum upload_kind kind;
    struct channel *channel;
    pthread_t thread;
    bool running;
    struct error failure;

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

static void *unpack(void *context) {
    struct upload *upload = context;
    struct reader bytes = channel_reader(upload->channel);
    struct workspace *workspace = upload->lease->workspace;
    struct error err = {0};
    if (upload->kind == UPLOAD_DELTA ? !workspace_update(workspace, &bytes, upload->limits, &err)
                                     : !workspace_fill(workspace, &bytes, upload->limits, &err)) {
        upload->failure = err;
        channel_fail(upload->channel, &err);
    }
    return NULL;
}

bool upload_start(struct lease *lease, const struct peer *peer, const struct limits *limits,
                  enum upload_kind kind, struct upload **out, struct error *err) {
    struct upload *upload = memory_alloc(sizeof *upload);
    *upload = (struct upload){lease, limits, kind, channel_new(CHANNEL_BYTES), .peer_id = peer->id};
    upload->running = enlist(upload, err) && lease_begin_change(lease, err) &&
                      thread_start(unpack, upload, &upload->thread, err);
    if (!upload->running) {
        upload_free(upload);
        return false;
    }
    *out = upload;
    return true;
}

struct writer upload_writer(struct upload *upload) {
    return channel_writer(upload->channel);
}

bool upload_finish(struct upload *upload, struct error *err) {
    channel_finish(upload->channel);
    pthread_join(upload->thread, NULL);
    upload->running = false;
    delist(upload);
    if (upload->failure.code != ERROR_NONE) {
        *err = upload->failure;
        return false;
    }
    if (!lease_end_change(upload->lease, err))
        return false;
    if (space_make_fit(upload->lease->service, upload->limits, err))
        return true;
    upload->lease->doomed = true;
    return false;
}

void upload_free(struct upload *upload) {
    if (!upload)
        return;
    if (upload->running) {
        channel_fail(upload->channel, &(struct error){ERROR_CANCELLED, 0, "the upload broke off"});
        pthread_join(upload->thread, NULL);
    }
    delist(upload);
    channel_free(upload->channel);
    free(upload);
}

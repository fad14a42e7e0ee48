#include "server/git/feed.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct feed {
    char *path;
    const struct tree_job *job;
    pthread_t thread;
    /* Guards `stopping`, and which pipe is at the path. */
    pthread_mutex_t mutex;
    bool stopping;
    atomic_bool serving;
};

/* A new pipe for the next reader, who must not get the rest of this one's stream. */
static bool renew_pipe(struct feed *feed) {
    LOCK_SCOPE(&feed->mutex);
    feed->serving = !feed->stopping && os_remove_file(feed->path) && mkfifo(feed->path, 0600) == 0;
    return feed->serving;
}

static void *serve_readers(void *context) {
    struct feed *feed = context;
    for (;; feed->serving = false) {
        AUTO_CLOSE int fd = open(feed->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
        if (fd < 0 && errno == EINTR)
            continue;
        /* With no pipe, a reader fails and does not wait. */
        if (fd < 0 || !renew_pipe(feed)) {
            os_remove_file(feed->path);
            return NULL;
        }
        AUTO_WORKER struct worker *worker = NULL;
        struct error seen_as_a_cut_stream;
        if (!worker_start(feed->job, &worker, &seen_as_a_cut_stream))
            continue;
        struct reader from = worker_output(worker);
        struct writer to = writer_to_fd(&fd);
        if (!stream_copy(&from, &to, &seen_as_a_cut_stream))
            continue;
    }
}

static void feed_free(struct feed *feed) {
    pthread_mutex_destroy(&feed->mutex);
    free(feed->path);
    free(feed);
}

bool feed_start(const char *path, const struct tree_job *job, struct feed **out,
                struct error *err) {
    if (mkfifo(path, 0600) != 0)
        return error_system(err, "cannot make a named pipe");
    struct feed *feed = memory_alloc(sizeof *feed);
    *feed = (struct feed){.path = text_copy(path), .job = job};
    pthread_mutex_init(&feed->mutex, NULL);
    if (!thread_start(serve_readers, feed, &feed->thread, err)) {
        feed_free(feed);
        return false;
    }
    *out = feed;
    return true;
}

bool feed_refuse_readers(struct feed *feed) {
    LOCK_SCOPE(&feed->mutex);
    feed->stopping = true;
    return !feed->serving;
}

void feed_stop(struct feed *feed) {
    if (!feed)
        return;
    pthread_mutex_lock(&feed->mutex);
    feed->stopping = true;
    /* A reader ends the thread's wait. */
    AUTO_CLOSE int reader = open(feed->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW);
    pthread_mutex_unlock(&feed->mutex);
    pthread_join(feed->thread, NULL);
    feed_free(feed);
}

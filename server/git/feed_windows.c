#include "server/git/feed.h"

bool feed_start(const char *path, const struct tree_job *job, struct feed **out,
                struct error *err) {
    (void)path, (void)job, (void)out;
    return error_set(err, ERROR_SYSTEM, "a Windows host makes none, though one in WSL does");
}

bool feed_refuse_readers(struct feed *feed) {
    (void)feed;
    return true;
}

void feed_stop(struct feed *feed) {
    (void)feed;
}

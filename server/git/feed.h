/* server/git/feed.h: a named pipe from which a jail reads a tree worker's output. No worker starts
 * until somebody opens the pipe, and each reader gets one of its own. */
#pragma once

#include "base/error.h"
#include "server/worker/job.h"

struct feed;

/* The pipe's folder must be read-only in the jail. Borrows the job. */
MUST_CHECK bool feed_start(const char *path, const struct tree_job *job, struct feed **out,
                           struct error *err);
/* Turns later readers away. False if one is being served. */
bool feed_refuse_readers(struct feed *feed);
/* Once no jail is left that could read, or that has returned true. Accepts NULL. */
void feed_stop(struct feed *feed);

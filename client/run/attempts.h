/* client/run/attempts.h: several runs of one prompt at once, each a new conversation, and the
 * choice among them. */
#pragma once

#include "client/run/client_run.h"
#include "transfer/edits/diffstat.h"

struct attempt {
    /* The caller sets these two. The watcher is called from the attempt's own thread. */
    const char *agent;
    struct watcher watcher;

    /* Its own view of the project. */
    struct project *project;
    struct client_run client_run;
    /* Whether there is a result; else `failure` says why not. */
    bool is_taken;
    struct error failure;
    struct diffstat size;
};

/* Prepares the first attempt, and finds out whether its host would take them all. */
MUST_CHECK bool attempts_prepare(struct attempt *attempts, size_t count,
                                 const struct project *project,
                                 const struct client_run_options *options, struct error *err);
/* Returns once all have ended, well or not. */
void attempts_execute(struct attempt *attempts, size_t count);
/* The smallest change that succeeded and passed its check, or NULL if none passed. An attempt that
 * changed nothing is best only if no other passed. */
struct attempt *attempts_best(struct attempt *attempts, size_t count);
void attempt_free(struct attempt *attempt);

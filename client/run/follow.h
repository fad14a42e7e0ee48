/* client/run/follow.h: follows a run's events to its result, across lost connections.
 * A first interrupt cancels the run and still waits for what it did; a second leaves at once. */
#pragma once

#include "client/history_file.h"
#include "client/remote/remote.h"
#include "client/remote/result_info.h"

enum result_form { RESULT_BRIEF, RESULT_WHOLE };

struct run_start {
    const json_t *request;
    struct pending_run pending;
    /* The result is then the host's first answer. */
    bool detaches;
};

/* With a `start`, it asks for the run first, and adds it to the history as soon as the host gives
 * it an id. The project is not locked. */
MUST_CHECK bool follow_run(struct remote *remote, const struct run_start *start,
                           struct run_record *run, struct result_info *result, struct error *err);

/* These two ask once, and give the result so far. An older host never gives a brief one. */
MUST_CHECK bool follow_ask(const struct remote *remote, const struct run_record *run,
                           enum result_form form, struct result_info *result, struct error *err);
MUST_CHECK bool follow_cancel(const struct remote *remote, const struct run_record *run,
                              enum result_form form, struct result_info *result, struct error *err);

/* client/history_file.h: reads and writes project.json and pending-run.json, which nothing else
 * does. */
#pragma once

#include "client/history.h"

/* A missing file is an empty history. `out` starts empty, and is the caller's to free either way.
 */
MUST_CHECK bool history_file_load(const char *path, struct history *out, struct error *err);
/* The project's `root` is noted for whoever looks through the state. */
MUST_CHECK bool history_file_save(const char *path, const char *root, const struct history *history,
                                  struct error *err);

/* A run that was asked for, and whose id never came. */
struct pending_run {
    /* NULL if there is none. */
    struct run_record *run;
    char *key;
    int64_t asked_ms;
};

void pending_run_free(struct pending_run *pending);
/* The run's conversation is the history's, but the run is not added to it. */
MUST_CHECK bool history_file_load_pending(const char *path, struct history *history,
                                          struct pending_run *out, struct error *err);
MUST_CHECK bool history_file_save_pending(const char *path, const struct run_record *run,
                                          const char *key, int64_t asked_ms, struct error *err);

/* client/history_file.h: reads and writes project.json and the records of pending runs, which
 * nothing else does. */
#pragma once

#include "base/json.h"
#include "client/history.h"

/* Brings `history`, which may be empty, up to date. A missing file has no runs. */
MUST_CHECK bool history_file_load(const char *path, struct history *history, struct error *err);
/* The project's `root` is noted, so that the state can be removed once the project is gone. */
MUST_CHECK bool history_file_save(const char *path, const char *root, struct history *history,
                                  struct error *err);
/* That root, from a history that was loaded; NULL if it has none. */
char *history_file_root(const struct history *history);

/* A run that was asked for, and whose id never came. */
struct pending_run {
    /* NULL if there is none. */
    struct run_record *run;
    char key[ID_MOST + 1];
    int64_t asked_ms;
};

/* The run is the history's, but is not added to it. */
MUST_CHECK bool history_file_load_pending(const char *path, struct history *history,
                                          struct pending_run *out, struct error *err);
/* The file also gets the fields of `request`. */
MUST_CHECK bool history_file_save_pending(const char *path, const struct pending_run *pending,
                                          json_t *request, struct error *err);

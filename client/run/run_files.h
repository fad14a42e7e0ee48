/* client/run/run_files.h: what is kept of a run beside its record: what was asked, and its result.
 */
#pragma once

#include "client/project.h"
#include "client/remote/result_info.h"

enum { KEPT_PATCH_MOST = 64 * KB, KEPT_PATHS_MOST = 1000 };

struct run_files {
    json_t *request;
    /* NULL, and 0, for a run of an older guestroom. */
    const char *prompt;
    int64_t asked_ms;
    /* What guestroom told the agent before the prompt, or NULL. */
    const char *preface;
    /* Its JSON is NULL until the run has ended. */
    struct result_info result;
};

#define AUTO_RUN_FILES AUTO(run_files_free)

/* For pending_run_save, whose file becomes the run's. */
json_t *run_files_request(const char *prompt, const char *preface);
/* Long texts are cut, a large patch is dropped, and "left_off" counts the paths not listed. */
MUST_CHECK bool run_files_save_result(const struct project *project, const struct run_record *run,
                                      const struct result_info *result, struct error *err);
/* Adds to "left_off", if the list `key` has more paths in all than are kept. */
void run_files_note_left_off(json_t *result, const char *key, size_t count);

/* A file that is missing or damaged holds nothing. One of a newer format is refused. */
MUST_CHECK bool run_files_load(const struct project *project, const struct run_record *run,
                               struct run_files *out, struct error *err);
void run_files_free(struct run_files *files);

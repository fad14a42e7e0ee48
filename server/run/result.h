/* server/run/result.h: a run's result, as docs/api.md lays it out. */
#pragma once

#include "server/store/run_summary.h"
#include "transfer/edits/edits.h"

/* The result of a run that has no answer and has changed nothing. */
json_t *result_blank(const struct run_summary *summary, bool is_brief);
/* Finds what a result file has before its lists and its patch, which come last. */
MUST_CHECK bool result_find_head(int file, struct slice *head, bool *has_edits, struct error *err);

/* Writes the result file in one step, a change at a time, since there may be very many. `answer`,
 * `edits` and `patch` may be NULL. */
MUST_CHECK bool result_write(const char *path, const struct run_summary *summary,
                             const char *answer, json_t *denied, json_t *check,
                             const struct edits *edits, const char *patch, struct error *err);

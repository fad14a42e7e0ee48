/* server/run/result.h: a run's result, as docs/api.md lays it out. */
#pragma once

#include "base/buffer.h"
#include "server/store/run_summary.h"
#include "transfer/edits/edits.h"

/* The result of a run that has no answer and has changed nothing, on one line. */
void result_format_blank(const struct run_summary *summary, struct buffer *out);

/* Writes the result file in one step, a change at a time, since there may be very many. `answer`,
 * `edits` and `patch` may be NULL. */
MUST_CHECK bool result_write(const char *path, const struct run_summary *summary,
                             const char *answer, json_t *denied, json_t *check,
                             const struct edits *edits, const char *patch, struct error *err);

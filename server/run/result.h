/* server/run/result.h: a run's result, as docs/api.md lays it out. */
#pragma once

#include "base/json.h"
#include "transfer/edits/edits.h"

/* Sets the summary's "status", "error" and "error_code" by how the run ended. */
void result_set_ending(json_t *summary, const struct error *failure);

/* Makes a summary a whole result, of a run that has changed nothing so far. */
void result_fill_blanks(json_t *summary);

/* Writes the result file in one step, a change at a time, since there may be very many. `head` has
 * every field but "changes", "omitted" and "patch". `edits` may be NULL. */
MUST_CHECK bool result_write(const char *path, const json_t *head, const struct edits *edits,
                             struct error *err);

/* server/worker/compact_jobs_internal.h: a worker's jobs on the two compact parts of a run's edits,
 * which lie in the run's folder of results. */
#pragma once

#include "transfer/edits/edits.h"

/* The parts only save room and time, so if they can't be written, there are none. */
void compact_jobs_store(const struct edits *edits, const char *edits_path);
MUST_CHECK bool compact_jobs_expand(const char *results, const char *edits_path, struct error *err);

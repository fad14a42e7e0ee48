/* client/apply/discard.h: drops unapplied edits. The project is locked. Nothing is dropped from
 * under a later turn that goes on from it, since that turn's edits would bring it back. */
#pragma once

#include "client/apply/part.h"

/* Fetches the edits of a later turn that has ended, which then holds the run's. */
MUST_CHECK bool discard_prepare(struct project *project, const struct run_record *run,
                                struct error *err);
/* The part is of the run's edits, and takes whole paths. */
MUST_CHECK bool discard_part(struct project *project, struct run_record *run,
                             const struct part *part, struct error *err);
/* All that a run holds, or that every run does if `named` is NULL. Adds their ids, newest first. */
MUST_CHECK bool discard_runs(struct project *project, struct run_record *named,
                             struct string_list *ids, struct error *err);

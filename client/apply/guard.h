/* client/apply/guard.h: what an apply refuses to do, whatever a host asks of it. */
#pragma once

#include "client/apply/plan.h"
#include "client/project.h"

/* Every path lies in the project and outside .git, this system can hold its name, and no file
 * lies below another. The error names all that fail. */
MUST_CHECK bool guard_names(const struct project *project, const struct edits *edits,
                            struct error *err);

/* The plan replaces or deletes no file that would stay home on a run such as `run`. */
MUST_CHECK bool guard_kept_files(const struct project *project, const struct plan *plan,
                                 const struct run_record *run, struct error *err);

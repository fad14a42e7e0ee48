/* client/apply/apply.h: writes a run's edits into the project, and takes them back.
 * The project is locked. `report` is an object that gets "changes" and "conflicts", both lists of
 * {"path", "note"}; a change also has "change" and "merged". With a conflict, nothing is changed
 * and the error is ERROR_CONFLICT. */
#pragma once

#include "client/project.h"
#include "transfer/edits/edits.h"

/* Edits that were applied are due again if some of their files were reverted, as by git, and none
 * was changed otherwise: merging them a second time could repeat their lines. */
bool apply_is_due(const struct project *project, const json_t *run, const struct edits *edits);
MUST_CHECK bool apply_run(struct project *project, json_t *run, bool markers, json_t *report,
                          struct error *err);
/* Takes back the last apply. */
MUST_CHECK bool apply_undo(struct project *project, json_t *report, struct error *err);

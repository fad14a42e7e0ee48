/* client/apply/apply.h: writes a run's edits into the project, and takes them back.
 * The project is locked. With a conflict, nothing is changed and the error is ERROR_CONFLICT. */
#pragma once

#include "client/apply/part.h"
#include "client/path_list.h"

/* It starts zeroed, and is filled in on failure too. */
struct apply_report {
    /* False if the edits were refused before they were compared with the project. */
    bool planned;
    struct path_list changes;
    struct path_list conflicts;
    /* After an undo, the run that holds the edits again, or NULL. */
    const struct run_record *holder;
};

#define AUTO_APPLY_REPORT AUTO(apply_report_free)

void apply_report_free(struct apply_report *report);

/* Edits that were applied are due again if some of their files were reverted, as by git, and none
 * was changed otherwise: merging them a second time could repeat their lines. */
bool apply_is_due(const struct project *project, const struct run_record *run,
                  const struct edits *edits);
MUST_CHECK bool apply_run(struct project *project, struct run_record *run, bool markers,
                          struct apply_report *report, struct error *err);
/* The part is of the run's edits, which become the rest. */
MUST_CHECK bool apply_part(struct project *project, struct run_record *run, const struct part *part,
                           bool markers, struct apply_report *report, struct error *err);
/* Writes files that `get` fetched. One that differs from the peer's is a conflict, unless it
 * `replaces` that; only then does this count as the last apply. It changes `files`. */
MUST_CHECK bool apply_fetched(struct project *project, struct edits *files, bool replaces,
                              struct apply_report *report, struct error *err);
/* Takes back the last apply. Its edits join those of the conversation that are still unapplied, as
 * if it had never been. If there are none, they are set aside as RUN_UNDONE. */
MUST_CHECK bool apply_undo(struct project *project, struct apply_report *report, struct error *err);

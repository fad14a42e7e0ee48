/* cli/peer/finish.h: the end of a run and of an apply, which several commands share. */
#pragma once

#include "cli/command.h"
#include "client/apply/apply.h"
#include "client/remote/result_info.h"

#define RUN_FLAG                                                                                   \
    { "run", "ID", "An earlier run whose edits were kept, and not the latest" }
#define APPLY_FLAG                                                                                 \
    { "apply", NULL, "Write the edits into the project if the run succeeds" }

/* Sums up a run whose edits are home, and applies them under --apply. Under --json it prints
 * `result` with more fields. Fails unless all went well. */
MUST_CHECK bool finish_run(const struct invocation *call, struct project *project,
                           struct run_record *run, const struct result_info *result,
                           struct error *err);

/* Prints "VERB N changes:" and the changes, or else the conflicts. */
void finish_print_apply(FILE *stream, const char *verb, const struct apply_report *report);
/* Sets "changes" and "conflicts" in `object`, if the apply got as far as a plan. */
void finish_add_apply(json_t *object, const struct apply_report *report);
/* Prints `report` under --json, with "error" after a failure. Returns `done`. */
bool finish_json(const struct invocation *call, json_t *report, bool done, const struct error *err);

/* cli/peer/finish.h: the end of a run and of an apply, which several commands share. */
#pragma once

#include "cli/command.h"
#include "client/project.h"

#define RUN_FLAG                                                                                   \
    { "run", "ID", "An earlier run whose edits were kept, and not the latest" }
#define APPLY_FLAG                                                                                 \
    { "apply", NULL, "Write the edits into the project if the run succeeds" }

/* Sums up a run whose edits are home, and applies them under --apply. Under --json it prints
 * `result` with more fields. Fails unless all went well. */
MUST_CHECK bool finish_run(const struct invocation *call, struct project *project, json_t *run,
                           json_t *result, struct error *err);

/* Prints a report of client/apply/apply.h: "VERB N files:" and its changes, or else its conflicts.
 */
void finish_print_apply(FILE *stream, const char *verb, const json_t *report);
/* Prints `report` under --json, with "error" after a failure. Returns `done`. */
bool finish_json(const struct invocation *call, json_t *report, bool done, const struct error *err);

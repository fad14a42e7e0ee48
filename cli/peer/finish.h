/* cli/peer/finish.h: the end of a run and of an apply, which several commands share. */
#pragma once

#include "cli/command.h"
#include "client/apply/apply.h"
#include "client/remote/result_info.h"

#define RUN_FLAG                                                                                   \
    { "run", "RUN", "This run, and not the latest; `guestroom runs` lists them" }
#define EVENTS_FLAG                                                                                \
    { "events", NULL, "Print each event as a line of JSON, and the result last" }
#define APPLY_FLAG                                                                                 \
    { "apply", NULL, "Write the edits into the project if the run succeeds" }

/* Sums up a run whose edits are home, and applies them under --apply. Under --json it prints
 * `result` with more fields. Fails unless all went well. */
MUST_CHECK bool finish_run(const struct invocation *call, struct project *project,
                           struct run_record *run, const struct result_info *result,
                           struct error *err);

/* The same in fewer words, which point to the chat's own commands. */
MUST_CHECK bool finish_chat_turn(const struct invocation *call, struct project *project,
                                 struct run_record *run, const struct result_info *result,
                                 struct error *err);

/* Applies all of a run's edits. */
MUST_CHECK bool finish_apply(struct project *project, struct run_record *run,
                             struct apply_report *report, struct error *err);
/* The "apply" of a result. */
json_t *finish_apply_json(const struct apply_report *report, bool done, const struct error *err);

/* A word or two, such as "timed out" or "check failed"; "" without a result. */
const char *finish_outcome(const struct result_info *result);
/* "" if it is not known. */
struct amount_text finish_cost(const struct result_info *result);
void finish_print_check(FILE *stream, const struct result_info *result);
void finish_print_next_steps(FILE *stream, const struct project *project,
                             const struct run_record *run);

/* Under --json or --events. */
bool finish_wants_json(const struct invocation *call);
/* Makes the result's JSON list every change, and fit only for printing. */
void finish_list_all(const struct result_info *result);
/* A command's last output under either. */
void finish_print_json(const struct invocation *call, json_t *result);
/* Always false. Under --events, it ends a stream that has no result with the error. */
bool finish_events(const struct invocation *call, const struct error *err);

/* Prints "VERB N changes:" and the changes, or else the conflicts. */
void finish_print_apply(FILE *stream, const char *verb, const struct apply_report *report);
/* Sets "changes" and "conflicts" in `object`, if the apply got as far as a plan. The report must
 * last until that is printed. */
void finish_add_apply(json_t *object, const struct apply_report *report);
/* Prints `report` under --json, with "error" after a failure. Returns `done`. */
bool finish_json(const struct invocation *call, json_t *report, bool done, const struct error *err);

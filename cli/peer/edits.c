/* cli/peer/edits.c: diff, apply, undo and discard. */
#include "base/os/system.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/patch.h"
#include "cli/peer/report.h"
#include "client/apply/apply.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "client/history.h"
#include "client/run/fetch_edits.h"

static bool open_locked(const struct invocation *call, struct project **out, struct error *err) {
    return project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, out, err) &&
           transaction_lock(*out, err);
}

static bool open_run(const struct invocation *call, struct project **project, json_t **run,
                     struct edits **edits, struct error *err) {
    return open_locked(call, project, err) &&
           history_find(*project, invocation_value(call, "run"), run, err) &&
           fetch_edits_of_left_run(*project, *run, err) &&
           run_open_edits(*project, *run, edits, err);
}

static bool diff(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    json_t *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    /* A pager may hold on to the patch for long. */
    project_unlock(project);
    AUTO_JSON json_t *report =
        json_pack("{sO* ss so so so}", "run", json_object_get(run, "id"), "state",
                  run_state_name(run), "changes", report_changes(edits), "omitted",
                  report_omissions(edits), "hazards", hazards_list(edits));
    if (invocation_has(call, "json"))
        return finish_json(call, report, true, err);
    if (!patch_print(edits, err))
        return false;
    if (run_state(run) == RUN_UNCHANGED || run_state(run) == RUN_APPLIED)
        output_print(stderr, STYLE_DIM, "%s\n",
                     edits->change_count > 0 ? "These edits are applied."
                                             : "The run changed nothing.");
    report_hazards(json_object_get(report, "hazards"));
    if (!invocation_has(call, "run"))
        report_waiting(project, run);
    return true;
}

static bool apply(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    json_t *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    bool has_work = apply_is_due(project, run, edits);
    AUTO_JSON json_t *report =
        json_pack("{sO* s[] s[] so}", "run", json_object_get(run, "id"), "changes", "conflicts",
                  "hazards", has_work ? hazards_list(edits) : json_array());
    os_catch_interrupts();
    bool done = !has_work || apply_run(project, run, invocation_has(call, "markers"), report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Applied", report);
        if (done && json_array_size(json_object_get(report, "changes")) == 0)
            output_line("Nothing to apply: %s.", edits->change_count > 0
                                                     ? "these edits were applied already"
                                                     : "the run changed nothing");
        report_hazards(done ? json_object_get(report, "hazards") : NULL);
    }
    report_waiting(project, run);
    return finish_json(call, report, done, err);
}

static bool undo(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_JSON json_t *report = json_object();
    if (!open_locked(call, &project, err))
        return false;
    os_catch_interrupts();
    bool done = apply_undo(project, report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Took the apply back, with", report);
        if (done && json_array_size(json_object_get(report, "changes")) == 0)
            output_line("The project is already as it was before the apply.");
    }
    return finish_json(call, report, done, err);
}

static bool discard(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    json_t *named = NULL;
    if (!open_locked(call, &project, err) ||
        !history_find(project, invocation_value(call, "run"), &named, err) ||
        !fetch_edits_of_left_run(project, history_latest(project), err))
        return false;
    AUTO_JSON json_t *waiting = history_list_waiting(project, NULL);
    json_t *ids = json_array();
    AUTO_JSON json_t *report = json_pack("{so}", "discarded", ids);
    for (size_t i = 0; i < json_array_size(waiting); i++) {
        json_t *run = json_array_get(waiting, i);
        if (run != named && !invocation_has(call, "all"))
            continue;
        run_set_state(run, RUN_DISCARDED);
        json_array_append(ids, json_object_get(run, "id"));
    }
    if (!project_save(project, err))
        return false;
    if (!invocation_has(call, "json"))
        output_line("Discarded the unapplied edits of %s.",
                    counted(json_array_size(ids), "run").text);
    return finish_json(call, report, true, err);
}

const struct command diff_command = {
    .name = "diff",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Show the edits of this project's latest run",
    .details = "Into a pipe or a file it writes the exact patch, which `git apply` takes.",
    .flags = (const struct flag[]){RUN_FLAG, JSON_FLAG, {0}},
    .run = diff,
};

const struct command apply_command = {
    .name = "apply",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Write the latest run's edits into the project",
    .details = "It writes all of them or none. Where you changed a file meanwhile, the two are "
               "merged; on a conflict nothing is changed, and the files are named.",
    .flags =
        (const struct flag[]){
            {"markers", NULL, "On a conflict, write conflict markers"}, RUN_FLAG, JSON_FLAG, {0}},
    .run = apply,
};

const struct command undo_command = {
    .name = "undo",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Take the last apply back",
    .details = "If you have changed one of its files since, nothing is changed, and the file is "
               "named.",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = undo,
};

const struct command discard_command = {
    .name = "discard",
    .side = SIDE_PEER,
    .operands = "",
    .summary = "Drop the latest run's unapplied edits",
    .details =
        "`run --continue` then goes on without them. Until the next run they can still be applied.",
    .flags =
        (const struct flag[]){
            {"all", NULL, "Also those of every earlier run"}, RUN_FLAG, JSON_FLAG, {0}},
    .run = discard,
};

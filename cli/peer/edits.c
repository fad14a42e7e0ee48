/* cli/peer/edits.c: diff, apply, undo and discard. */
#include "base/os/system.h"
#include "cli/peer/commands.h"
#include "cli/peer/commits.h"
#include "cli/peer/finish.h"
#include "cli/peer/patch.h"
#include "cli/peer/report.h"
#include "client/apply/apply.h"
#include "client/apply/hazards.h"
#include "client/apply/transaction.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"

static bool open_locked(const struct invocation *call, struct project **out, struct error *err) {
    return project_open(invocation_state(call), PROJECT_WITH_RUNS, report_notice, out, err) &&
           transaction_lock(*out, err);
}

static bool find_run(const struct invocation *call, struct project **project,
                     struct run_record **run, struct error *err) {
    if (!open_locked(call, project, err))
        return false;
    return pending_run_try_to_recover(*project, err) &&
           history_find(&(*project)->history, invocation_value(call, "run"), run, err);
}

static bool open_run(const struct invocation *call, struct project **project,
                     struct run_record **run, struct edits **edits, struct error *err) {
    return find_run(call, project, run, err) && fetch_edits_if_missing(*project, *run, err) &&
           project_open_edits(*project, (*run)->edits, edits, err);
}

static bool diff(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    struct run_record *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    /* A pager may hold on to the patch for long. */
    project_unlock(project);
    AUTO_PATHS struct path_list hazards = hazards_list(edits);
    if (invocation_has(call, "json")) {
        AUTO_PATHS struct path_list changes = report_changes(edits);
        AUTO_PATHS struct path_list omissions = report_omissions(edits);
        AUTO_JSON json_t *json =
            json_pack("{ss ss so so so}", "run", run->id, "state", run_state_names[run->state],
                      "changes", report_json(&changes), "omitted", report_json(&omissions),
                      "hazards", report_json(&hazards));
        return finish_json(call, json, true, err);
    }
    if (!patch_print(edits, err))
        return false;
    if (run->state == RUN_UNCHANGED || run->state == RUN_APPLIED)
        output_print(stderr, STYLE_DIM, "%s\n",
                     edits->change_count > 0 ? "These edits are applied."
                                             : "The run changed nothing.");
    report_hazards(&hazards);
    if (!invocation_has(call, "run"))
        report_waiting(project, run);
    return true;
}

static bool apply(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_EDITS struct edits *edits = NULL;
    struct run_record *run = NULL;
    if (!open_run(call, &project, &run, &edits, err))
        return false;
    if (invocation_has(call, "commits"))
        return commits_apply(call, project, run, err);
    bool has_work = apply_is_due(project, run, edits);
    AUTO_PATHS struct path_list hazards = hazards_list(has_work ? edits : &edits_none);
    AUTO_APPLY_REPORT struct apply_report report = {0};
    os_catch_interrupts();
    bool done = !has_work || apply_run(project, run, invocation_has(call, "markers"), &report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Applied", &report);
        if (done && report.changes.count == 0)
            output_line("Nothing to apply: %s.", edits->change_count > 0
                                                     ? "these edits were applied already"
                                                     : "the run changed nothing");
        if (done)
            report_hazards(&hazards);
    }
    report_waiting(project, run);
    AUTO_JSON json_t *json = json_pack("{ss s[] s[] so}", "run", run->id, "changes", "conflicts",
                                       "hazards", report_json(&hazards));
    finish_add_apply(json, &report);
    return finish_json(call, json, done, err);
}

static bool undo(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    AUTO_APPLY_REPORT struct apply_report report = {0};
    if (!open_locked(call, &project, err))
        return false;
    os_catch_interrupts();
    bool done = apply_undo(project, &report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Took the apply back, with", &report);
        if (done && report.changes.count == 0)
            output_line("The project is already as it was before the apply.");
    }
    AUTO_JSON json_t *json = json_object();
    finish_add_apply(json, &report);
    return finish_json(call, json, done, err);
}

/* A left run's edits are not downloaded to be dropped. They and those that it went on from are one
 * conversation's, so they go together, or are first joined if only the earlier run was named. */
static bool prepare_discard(struct project *project, struct run_record **named, bool all,
                            struct error *err) {
    struct run_record *latest = project->history.latest;
    struct run_record *base = history_with_id(&project->history, latest->builds_on);
    if (latest->state != RUN_RUNNING)
        return true;
    if (!all && *named != latest) {
        if (*named != base)
            return true;
        *named = NULL;
        return fetch_edits_of_left_run(project, latest, err);
    }
    if (!fetch_edits_skip(project, latest, err))
        return false;
    if (latest->state == RUN_RUNNING && base && base->state == RUN_UNAPPLIED)
        base->state = RUN_DISCARDED;
    return true;
}

static bool discard(struct invocation *call, struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    struct run_record *named = NULL;
    if (!find_run(call, &project, &named, err) ||
        !prepare_discard(project, &named, invocation_has(call, "all"), err))
        return false;
    if (invocation_has(call, "all"))
        pending_run_drop(project);
    json_t *ids = json_array();
    AUTO_JSON json_t *report = json_pack("{so}", "discarded", ids);
    for (struct run_record *run = project->history.latest; run; run = run->earlier) {
        if (!run_record_may_hold_edits(run) || (run != named && !invocation_has(call, "all")))
            continue;
        run->state = RUN_DISCARDED;
        json_array_insert_new(ids, 0, json_string(run->id));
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
    .flags = (const struct flag[]){{"markers", NULL, "On a conflict, write conflict markers"},
                                   {"commits", NULL,
                                    "Put the agent's commits on a new branch, and write no file"},
                                   RUN_FLAG,
                                   JSON_FLAG,
                                   {0}},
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

/* cli/peer/edits.c: diff, apply, undo and discard. */
#include "base/os/system.h"
#include "base/text.h"
#include "cli/peer/commands.h"
#include "cli/peer/commits.h"
#include "cli/peer/finish.h"
#include "cli/peer/live.h"
#include "cli/peer/patch.h"
#include "cli/peer/report.h"
#include "cli/peer/review/patch_dialogue.h"
#include "cli/peer/review/stat.h"
#include "client/apply/apply.h"
#include "client/apply/discard.h"
#include "client/apply/hazards.h"
#include "client/apply/pathspec.h"
#include "client/apply/transaction.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"

static bool open_locked(const struct invocation *call, struct project **out, struct error *err) {
    return project_open_with_run(invocation_state(call), invocation_value(call, "run"),
                                 report_notice, out, err) &&
           transaction_lock(*out, err);
}

/* What a command line names: a run, and a part of its edits. */
struct choice {
    struct project *project;
    struct run_record *run;
    struct edits *edits;
    struct part part;
};

#define AUTO_CHOICE AUTO(choice_free)

static void choice_free(struct choice *choice) {
    part_free(&choice->part);
    edits_release(&choice->edits);
    project_release(&choice->project);
}

static bool find_run(const struct invocation *call, struct choice *out, struct error *err) {
    return open_locked(call, &out->project, err) && pending_run_try_to_recover(out->project, err) &&
           history_find(&out->project->history, invocation_value(call, "run"), &out->run, err);
}

static bool fetch(const struct invocation *call, const struct choice *choice, struct error *err) {
    struct live live = {.silent = invocation_has(call, "json")};
    bool fetched = fetch_edits_if_missing(choice->project, choice->run, live_watcher(&live), err);
    live_end(&live, NULL);
    return fetched;
}

static bool choose_paths(const struct invocation *call, struct choice *choice, struct error *err) {
    return fetch(call, choice, err) &&
           project_open_edits(choice->project, choice->run->edits, &choice->edits, err) &&
           pathspec_choose(choice->project, invocation_operands(call), choice->edits, &choice->part,
                           err);
}

static bool diff(struct invocation *call, struct error *err) {
    AUTO_CHOICE struct choice choice = {0};
    if (!find_run(call, &choice, err) || !choose_paths(call, &choice, err))
        return false;
    const struct run_record *run = choice.run;
    /* A pager may hold on to the patch for long. */
    project_unlock(choice.project);
    AUTO_PART_VIEW struct edits edits = part_view(&choice.part);
    AUTO_PATHS struct path_list hazards = hazards_list(&edits);
    bool counts = invocation_has(call, "stat");
    if (invocation_has(call, "json")) {
        AUTO_PATHS struct path_list changes = report_changes(&edits);
        AUTO_PATHS struct path_list omissions = report_omissions(&edits);
        AUTO_JSON json_t *json =
            json_pack("{ss ss so so so}", "run", run->id, "state", run_state_names[run->state],
                      "changes", report_json(&changes), "omitted", report_json(&omissions),
                      "hazards", report_json(&hazards));
        return finish_json(call, json, !counts || stat_add_to_json(&edits, json, err), err);
    }
    if (!(counts ? stat_print(&edits, err) : patch_print(&edits, err)))
        return false;
    if (edits.change_count == 0 || run->state == RUN_APPLIED)
        output_print(stderr, STYLE_DIM, "%s\n",
                     edits.change_count > 0        ? "These edits are applied."
                     : run->state == RUN_DISCARDED ? "The edits were discarded."
                                                   : "The run changed nothing.");
    report_hazards(&hazards);
    if (!invocation_has(call, "run"))
        report_waiting(choice.project, run);
    return true;
}

/* Other commands go on while a person thinks. An edits file is never changed, only replaced. */
static bool choose_hunks(const struct invocation *call, struct choice *choice, struct error *err) {
    AUTO_FREE char *name = text_copy(choice->run->edits);
    enum run_state state = choice->run->state;
    project_unlock(choice->project);
    if (!patch_dialogue_choose(invocation_has(call, "json") ? stderr : stdout, choice->project,
                               &choice->part, err) ||
        !transaction_lock(choice->project, err))
        return false;
    return (history_with_id(&choice->project->history, choice->run->id) &&
            choice->run->state == state && text_equal(choice->run->edits, name)) ||
           error_set(err, ERROR_CONFLICT,
                     "nothing was applied, since another command changed the edits of run %s "
                     "while you chose; see `guestroom diff`, and choose again",
                     choice->run->id);
}

/* Adds "unapplied" to `json`, and tells a person of it, after a command that took a part. */
static void report_rest(const struct invocation *call, const struct choice *choice, json_t *json) {
    AUTO_PATHS struct path_list rest = {0};
    bool has_rest = choice->run->state != RUN_APPLIED && choice->run->state != RUN_DISCARDED;
    for (size_t i = 0; has_rest && i < choice->part.count; i++)
        if (choice->part.items[i].take != TAKE_ALL)
            path_list_add(&rest, choice->edits->changes[i].path, NULL)->change =
                edit_change_name(&choice->edits->changes[i]);
    AUTO_FREE char *flag = project_run_flag(choice->project, choice->run);
    if (invocation_has(call, "json"))
        json_object_set_new(json, "unapplied", report_json(&rest));
    else if (rest.count > 0)
        output_print(stderr, STYLE_DIM, "%s %s still unapplied; see `guestroom diff%s`.\n",
                     counted(rest.count, "change").text, rest.count == 1 ? "is" : "are", flag);
}

static bool is_due(const struct choice *choice) {
    AUTO_PART_VIEW struct edits edits = part_view(&choice->part);
    return apply_is_due(choice->project, choice->run, &edits);
}

static bool apply(struct invocation *call, struct error *err) {
    AUTO_CHOICE struct choice choice = {0};
    bool asks = invocation_has(call, "patch");
    if (!find_run(call, &choice, err))
        return false;
    if (invocation_has(call, "commits"))
        return fetch(call, &choice, err) && commits_apply(call, choice.project, choice.run, err);
    if (!choose_paths(call, &choice, err))
        return false;
    part_complete(&choice.part, choice.project);
    bool has_work = is_due(&choice);
    if (has_work && asks && !choose_hunks(call, &choice, err))
        return false;
    AUTO_PART_VIEW struct edits taken = part_view(&choice.part);
    AUTO_PATHS struct path_list hazards = hazards_list(has_work ? &taken : &edits_none);
    AUTO_APPLY_REPORT struct apply_report report = {0};
    os_catch_interrupts();
    bool done = !has_work || taken.change_count == 0 ||
                apply_part(choice.project, choice.run, &choice.part,
                           invocation_has(call, "markers"), &report, err);
    if (!invocation_has(call, "json")) {
        finish_print_apply(stdout, "Applied", &report);
        if (done && has_work && taken.change_count == 0)
            output_line("Nothing was applied.");
        else if (done && report.changes.count == 0)
            output_line("Nothing to apply: %s.",
                        taken.change_count > 0               ? "these edits were applied already"
                        : choice.run->state == RUN_DISCARDED ? "the edits were discarded"
                                                             : "the run changed nothing");
        if (done)
            report_hazards(&hazards);
    }
    AUTO_JSON json_t *json = json_pack("{ss s[] s[] so}", "run", choice.run->id, "changes",
                                       "conflicts", "hazards", report_json(&hazards));
    finish_add_apply(json, &report);
    if (done && (asks || invocation_operand(call, 0)))
        report_rest(call, &choice, json);
    report_waiting(choice.project, choice.run);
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
        if (done && report.holder && report.holder != project->history.latest)
            output_print(stderr, STYLE_DIM, "`guestroom apply --run %.8s` takes them again.\n",
                         report.holder->id);
    }
    AUTO_JSON json_t *json = json_pack("{ss*}", "run", report.holder ? report.holder->id : NULL);
    finish_add_apply(json, &report);
    return finish_json(call, json, done, err);
}

static bool discard_paths(const struct invocation *call, struct choice *choice, struct error *err) {
    if (!discard_prepare(choice->project, choice->run, err) || !choose_paths(call, choice, err) ||
        !discard_part(choice->project, choice->run, &choice->part, err))
        return false;
    AUTO_PART_VIEW struct edits dropped = part_view(&choice->part);
    AUTO_PATHS struct path_list changes = report_changes(&dropped);
    AUTO_FREE char *title = text_format("Discarded %s:", counted(changes.count, "change").text);
    if (!invocation_has(call, "json"))
        report_list(stdout, STYLE_BOLD, title, &changes);
    AUTO_JSON json_t *json = json_pack("{ss s[s] so}", "run", choice->run->id, "discarded",
                                       choice->run->id, "changes", report_json(&changes));
    report_rest(call, choice, json);
    return finish_json(call, json, true, err);
}

static bool discard(struct invocation *call, struct error *err) {
    AUTO_CHOICE struct choice choice = {0};
    AUTO_STRINGS struct string_list ids = {0};
    bool all = invocation_has(call, "all");
    if (all && invocation_operand(call, 0))
        return error_set(err, ERROR_USAGE,
                         "--all drops every run's edits whole, so it goes with no path");
    if (!find_run(call, &choice, err))
        return false;
    if (invocation_operand(call, 0))
        return discard_paths(call, &choice, err);
    if (!discard_runs(choice.project, all ? NULL : choice.run, &ids, err))
        return false;
    if (!invocation_has(call, "json"))
        output_line("Discarded the unapplied edits of %s.", counted(ids.count, "run").text);
    json_t *oldest_first = json_array();
    for (size_t i = ids.count; i-- > 0;)
        json_array_append_new(oldest_first, json_string(ids.items[i]));
    AUTO_JSON json_t *report = json_pack("{so}", "discarded", oldest_first);
    return finish_json(call, report, true, err);
}

#define PATHS_HELP                                                                                 \
    "With paths, it takes only those files, folders or patterns such as '*.c', as git does. "

const struct command diff_command = {
    .name = "diff",
    .side = SIDE_PEER,
    .operands = "[PATH...]",
    .most_operands = SIZE_MAX,
    .summary = "Show the edits of this project's latest run",
    .details =
        PATHS_HELP "Into a pipe or a file it writes the exact patch, which `git apply` takes.",
    .flags = (const struct flag[]){{"stat", NULL, "Count the lines that each file gains and loses"},
                                   RUN_FLAG,
                                   JSON_FLAG,
                                   {0}},
    .run = diff,
};

const struct command apply_command = {
    .name = "apply",
    .side = SIDE_PEER,
    .operands = "[PATH...]",
    .most_operands = SIZE_MAX,
    .summary = "Write the latest run's edits into the project",
    .details = PATHS_HELP "It writes all of them or none, and the rest stays unapplied. Where you "
                          "changed a file meanwhile, the two are "
                          "merged; on a conflict nothing is changed, and the files are named.",
    .flags =
        (const struct flag[]){
            {"patch", NULL, "Ask about each hunk, as `git add -p` does; -p for short"},
            {"markers", NULL, "On a conflict, write conflict markers"},
            {"commits", NULL, "Put the agent's commits on a new branch, and write no file"},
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
    .details = "Repeat it to go back further. If you have changed one of its files since, nothing "
               "is changed, and the file is "
               "named.",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = undo,
};

const struct command discard_command = {
    .name = "discard",
    .side = SIDE_PEER,
    .operands = "[PATH...]",
    .most_operands = SIZE_MAX,
    .summary = "Drop the latest run's unapplied edits",
    .details = PATHS_HELP "The conversation goes on without them, and the agent is told. A whole "
                          "run's can still be applied until the next run.",
    .flags =
        (const struct flag[]){
            {"all", NULL, "Also those of every earlier run"}, RUN_FLAG, JSON_FLAG, {0}},
    .run = discard,
};

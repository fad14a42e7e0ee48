#include "client/apply/apply.h"

#include "base/text.h"
#include "client/apply/guard.h"
#include "client/apply/transaction.h"
#include "client/select/secret_files.h"

void apply_report_free(struct apply_report *report) {
    path_list_free(&report->changes);
    path_list_free(&report->conflicts);
}

static void list_changes(const struct plan *plan, struct path_list *out) {
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (!step_acts(step) && !step->note)
            continue;
        const struct edit done = {.before = step->yours, .after = step->result};
        struct path_item *item = path_list_add(out, step->path, step->note);
        item->change = step_acts(step) ? edit_change_name(&done) : "kept";
        item->merged = step->outcome == STEP_MERGED;
    }
}

static bool execute_plan(struct project *project, struct plan *plan, const char *remedy,
                         struct apply_report *report, struct error *err) {
    report->planned = true;
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step->outcome == STEP_CONFLICT)
            path_list_add(&report->conflicts, step->path, step->note);
    size_t conflicts = report->conflicts.count;
    if (conflicts > 0)
        return error_set(err, ERROR_CONFLICT, "nothing was changed, because %zu %s; %s", conflicts,
                         conflicts == 1 ? "file conflicts" : "files conflict", remedy);
    if (plan->acting > 0 && !transaction_run(project, plan, err))
        return false;
    list_changes(plan, &report->changes);
    return true;
}

bool apply_is_due(const struct project *project, const struct run_record *run,
                  const struct edits *edits) {
    if (run->state != RUN_APPLIED)
        return edits->change_count > 0;
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    bool reverted = false;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        if (file_version_is_in_project(edits, &edit->before, cursor, edit->path))
            reverted = true;
        else if (!file_version_is_in_project(edits, &edit->after, cursor, edit->path))
            return false;
    }
    return reverted;
}

bool apply_run(struct project *project, struct run_record *run, bool markers,
               struct apply_report *report, struct error *err) {
    const char *remedy =
        markers ? "no marker can settle that: move yours out of the way, then apply again"
                : "`guestroom apply --markers` writes both versions, for you to choose";
    AUTO_EDITS struct edits *edits = NULL;
    AUTO_FREE char *new_journal = project_new_edits_path(project);
    AUTO_PLAN struct plan plan = {0};
    if (!project_open_edits(project, run->edits, &edits, err) ||
        !guard_names(project, edits, err) ||
        !plan_make(project->top, edits, markers ? PLAN_MARKERS : PLAN_APPLY, NULL, new_journal,
                   &plan, err) ||
        !guard_kept_files(project, &plan, run, err) ||
        !execute_plan(project, &plan, remedy, report, err))
        return false;

    run->state = RUN_APPLIED;
    if (plan.acting > 0) {
        plan_record(&plan, history_push_apply(&project->history));
        project->history.applied->run_id = text_copy(run->id);
    }
    return project_save(project, err);
}

/* Makes edits that add the files into edits of the peer's versions. Returns whether any differs. */
static bool take_yours_as_base(struct plan *plan, struct edits *files, bool replaces) {
    bool any = false;
    for (size_t i = 0; i < plan->count; i++) {
        struct step *step = &plan->steps[i];
        if (step->outcome != STEP_CONFLICT || step->yours.kind == FILE_NONE)
            continue;
        if (secret_by_name(step->path)) {
            step_conflict(step, text_copy("yours may hold secrets, and is never replaced"));
            continue;
        }
        any = true;
        step_conflict(step, text_copy("yours differs from the host's"));
        if (replaces)
            files->changes[i].before = step->yours;
    }
    return any;
}

bool apply_fetched(struct project *project, struct edits *files, bool replaces,
                   struct apply_report *report, struct error *err) {
    /* So that a file which is here already keeps its mode. */
    for (size_t i = 0; i < files->change_count; i++)
        files->changes[i].before.executable = files->changes[i].after.executable;
    AUTO_FREE char *journal = project_new_edits_path(project);
    AUTO_PLAN struct plan plan = {0};
    if (!guard_names(project, files, err) ||
        !plan_make(project->top, files, PLAN_APPLY, NULL, journal, &plan, err))
        return false;
    bool differs = take_yours_as_base(&plan, files, replaces);
    if (differs && replaces) {
        plan_free(&plan);
        if (!plan_make(project->top, files, PLAN_APPLY, NULL, journal, &plan, err))
            return false;
        take_yours_as_base(&plan, files, false);
    }
    const char *remedy = differs && !replaces ? "move yours away, or replace it with --force"
                                              : "move yours out of the way";
    if (!execute_plan(project, &plan, remedy, report, err))
        return false;
    if (differs)
        plan_record(&plan, history_push_apply(&project->history));
    return project_save(project, err);
}

bool apply_undo(struct project *project, struct apply_report *report, struct error *err) {
    struct apply_record *applied = project->history.applied;
    if (!applied)
        return error_set(err, ERROR_NOT_FOUND, "there is no apply to take back");
    const char *remedy = "undo would drop your work there; put that back as the apply left it, "
                         "or revert by hand";
    AUTO_FREE char *path = project_edits_path(project, applied->journal);
    AUTO_EDITS struct edits *journal = NULL;
    AUTO_FREE char *new_journal = project_new_edits_path(project);
    AUTO_PLAN struct plan plan = {0};
    if (!edits_open(path, &journal, err) ||
        !plan_make(project->top, journal, PLAN_REVERSE, applied, new_journal, &plan, err) ||
        !execute_plan(project, &plan, remedy, report, err))
        return false;

    struct run_record *run = history_with_id(&project->history, applied->run_id);
    if (run)
        run->state = RUN_UNDONE;
    history_pop_apply(&project->history);
    return project_save(project, err);
}

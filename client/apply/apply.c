#include "client/apply/apply.h"

#include "base/text.h"
#include "client/apply/guard.h"
#include "client/apply/transaction.h"
#include "client/history.h"

static json_t *describe(const struct step *step) {
    json_t *item = json_object();
    json_set_path(item, step->path);
    json_object_set_new(item, "note", json_text(step->note));
    if (step->outcome == STEP_CONFLICT)
        return item;
    const struct edit done = {.before = step->yours, .after = step->result};
    const char *change = step_acts(step) ? edit_change_name(&done) : "kept";
    json_object_set_new(item, "change", json_string(change));
    json_object_set_new(item, "merged", json_boolean(step->outcome == STEP_MERGED));
    return item;
}

static size_t report_steps(const struct plan *plan, bool conflicts, json_t *report) {
    json_t *list = json_array();
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if ((step->outcome == STEP_CONFLICT) == conflicts && (step_acts(step) || step->note))
            json_array_append_new(list, describe(step));
    json_object_set_new(report, conflicts ? "conflicts" : "changes", list);
    return json_array_size(list);
}

static bool has_effect(const struct plan *plan) {
    return json_array_size(json_object_get(plan->record, "found")) > 0;
}

static bool execute_plan(struct project *project, const struct plan *plan, const char *remedy,
                         json_t *report, struct error *err) {
    json_object_set_new(report, "changes", json_array());
    size_t conflicts = report_steps(plan, true, report);
    if (conflicts > 0)
        return error_set(err, ERROR_CONFLICT, "nothing was changed, because %zu %s; %s", conflicts,
                         conflicts == 1 ? "file conflicts" : "files conflict", remedy);
    if (has_effect(plan) && !transaction_run(project, plan, err))
        return false;
    report_steps(plan, false, report);
    return true;
}

bool apply_is_due(const struct project *project, const json_t *run, const struct edits *edits) {
    if (run_state(run) != RUN_APPLIED)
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

bool apply_run(struct project *project, json_t *run, bool markers, json_t *report,
               struct error *err) {
    const char *remedy =
        markers ? "no marker can settle that: move yours out of the way, then apply again"
                : "`guestroom apply --markers` writes both versions, for you to choose";
    AUTO_EDITS struct edits *edits = NULL;
    AUTO_PLAN struct plan plan = {0};
    if (!run_open_edits(project, run, &edits, err) || !guard_names(project, edits, err) ||
        !plan_make(project, edits, markers ? PLAN_MARKERS : PLAN_APPLY, NULL, &plan, err) ||
        !guard_kept_files(&plan, run, err) || !execute_plan(project, &plan, remedy, report, err))
        return false;

    run_set_state(run, RUN_APPLIED);
    if (has_effect(&plan)) {
        json_object_set(plan.record, "run", json_object_get(run, "id"));
        json_object_set(project->memory, "applied", plan.record);
    }
    return project_save(project, err);
}

bool apply_undo(struct project *project, json_t *report, struct error *err) {
    const json_t *applied = json_object_get(project->memory, "applied");
    if (!applied)
        return error_set(err, ERROR_NOT_FOUND,
                         "there is no apply to take back; only the last one can be, and once");
    const char *remedy = "undo would drop your work there; put that back as the apply left it, "
                         "or revert by hand";
    AUTO_FREE char *path = project_edits_path(project, applied);
    AUTO_EDITS struct edits *journal = NULL;
    AUTO_PLAN struct plan plan = {0};
    if (!edits_open(path, &journal, err) ||
        !plan_make(project, journal, PLAN_REVERSE, applied, &plan, err) ||
        !execute_plan(project, &plan, remedy, report, err))
        return false;

    json_t *run = history_with_id(project, json_get_text(applied, "run"));
    if (run)
        run_set_state(run, RUN_UNDONE);
    json_object_del(project->memory, "applied");
    return project_save(project, err);
}

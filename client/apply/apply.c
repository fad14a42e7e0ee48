#include "client/apply/apply.h"

#include "base/file.h"
#include "base/text.h"
#include "client/apply/dropped.h"
#include "client/apply/guard.h"
#include "client/apply/transaction.h"
#include "client/run/unapplied.h"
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

/* The caller saves. `name` is what the file of these edits is called by then. */
static bool apply_edits(struct project *project, struct run_record *run, const struct edits *edits,
                        const char *name, bool markers, struct apply_report *report,
                        struct error *err) {
    const char *remedy =
        markers ? "no marker can settle that: move yours out of the way, then apply again"
                : "`guestroom apply --markers` writes both versions, for you to choose";
    AUTO_FREE char *new_journal = project_new_edits_path(project);
    AUTO_PLAN struct plan plan = {0};
    if (!guard_names(project, edits, err) ||
        !plan_make(project->top, edits, markers ? PLAN_MARKERS : PLAN_APPLY, NULL, new_journal,
                   &plan, err) ||
        !guard_kept_files(project, &plan, run, err) ||
        !execute_plan(project, &plan, remedy, report, err))
        return false;
    if (plan.acting > 0) {
        struct apply_record *record = history_push_apply(&project->history);
        plan_record(&plan, record);
        record->run_id = text_copy(run->id);
        record->run_edits = text_copy(name);
    }
    return true;
}

bool apply_run(struct project *project, struct run_record *run, bool markers,
               struct apply_report *report, struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!project_open_edits(project, run->edits, &edits, err) ||
        !apply_edits(project, run, edits, run->edits, markers, report, err))
        return false;
    if (run->state != RUN_UNAPPLIED)
        dropped_remove(run->conversation, edits);
    run->state = RUN_APPLIED;
    return project_save(project, err);
}

/* An edits file that the history will name. It has another path until then, since a transaction's
 * own saves remove the edits files that it does not name. */
struct draft {
    char *path;
    char *final_path;
};

static void draft_remove(struct draft *draft) {
    os_remove_file(draft->path);
    free(draft->path);
    free(draft->final_path);
}

static struct draft draft_new(const struct project *project) {
    return (struct draft){project_new_draft_path(project), project_new_edits_path(project)};
}

static bool draft_keep(const struct draft *draft, struct error *err) {
    return os_rename(draft->path, draft->final_path) ||
           error_system(err, "cannot write %s", draft->final_path);
}

bool apply_part(struct project *project, struct run_record *run, const struct part *part,
                bool markers, struct apply_report *report, struct error *err) {
    if (part_is_all(part, TAKE_ALL))
        return apply_run(project, run, markers, report, err);
    AUTO(draft_remove) struct draft taken = draft_new(project);
    AUTO(draft_remove) struct draft rest = draft_new(project);
    AUTO_EDITS struct edits *edits = NULL;
    if (!part_write(part, PART_TAKEN, taken.path, err) ||
        !part_write(part, PART_REST, rest.path, err) || !edits_open(taken.path, &edits, err) ||
        !apply_edits(project, run, edits, path_name(taken.final_path), markers, report, err))
        return false;
    if (run->state != RUN_UNAPPLIED)
        dropped_remove(run->conversation, edits);
    /* Edits that are due again were all applied before. */
    if (run->state != RUN_APPLIED)
        text_replace(&run->edits, path_name(rest.final_path));
    edits_release(&edits);
    return draft_keep(&taken, err) && draft_keep(&rest, err) && project_save(project, err);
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

/* The run that has what was left of this one's edits. */
static struct run_record *heir_of(const struct history *history, struct run_record *run) {
    struct run_record *later = history->latest;
    while (run->state == RUN_CONTINUED && later != run && !text_equal(later->builds_on, run->id))
        later = later->earlier;
    return run->state == RUN_CONTINUED && later != run ? heir_of(history, later) : run;
}

static bool rejoin(const struct project *project, const struct edits *taken,
                   struct run_record *heir, struct error *err) {
    AUTO_FREE char *path = project_new_edits_path(project);
    AUTO_EDITS struct edits *rest = NULL;
    AUTO_EDITS struct edits *joined = NULL;
    if (!project_open_edits(project, heir->edits, &rest, err) ||
        !unapplied_join(project, taken, rest, path, err) || !edits_open(path, &joined, err))
        return false;
    text_replace(&heir->edits, path_name(path));
    heir->state = joined->change_count > 0 ? heir->state : RUN_UNCHANGED;
    return true;
}

static bool give_back(struct project *project, const struct apply_record *applied,
                      struct apply_report *report, struct error *err) {
    struct run_record *run = history_with_id(&project->history, applied->run_id);
    if (!run)
        return true;
    /* Format 1 names no file here, and applied all of a run's edits or none. */
    AUTO_FREE char *name = text_copy(applied->run_edits ? applied->run_edits : run->edits);
    AUTO_EDITS struct edits *taken = NULL;
    if (!project_open_edits(project, name, &taken, err))
        return false;
    struct run_record *heir = heir_of(&project->history, run);
    if (heir->edits && (heir->state == RUN_UNAPPLIED || heir->state == RUN_UNDONE)) {
        if (!rejoin(project, taken, heir, err))
            return false;
    } else {
        heir = run;
        text_replace(&run->edits, name);
        run->state = RUN_UNDONE;
        run->expired = false;
    }
    if (heir->state == RUN_UNDONE)
        dropped_add(run->conversation, taken);
    report->holder = heir;
    return true;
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
        !execute_plan(project, &plan, remedy, report, err) ||
        !give_back(project, applied, report, err))
        return false;
    history_pop_apply(&project->history);
    return project_save(project, err);
}

#include "client/apply/transaction.h"

#include "base/utf8.h"
#include "client/apply/commit.h"
#include "client/apply/stage.h"

static bool forget(struct project *project, struct error *err) {
    apply_record_clear(&project->history.applying);
    return project_save(project, err);
}

/* It can be killed and done again: each path is wholly as before, or as after, or the user's. */
static bool take_back(struct project *project, struct error *err) {
    const struct apply_record *record = &project->history.applying;
    AUTO_FREE char *path = project_edits_path(project, record->journal);
    AUTO_FREE char *new_journal = project_new_edits_path(project);
    AUTO_EDITS struct edits *journal = NULL;
    AUTO_PLAN struct plan plan = {0};
    bool touched = false;
    if (!edits_open(path, &journal, err)) {
        if (err->code == ERROR_NEWER_FORMAT)
            return false;
        stage_remove(project, &edits_none);
        project_notify(project, "its journal is lost, so check the project by hand: %s",
                       err->message);
        return forget(project, err);
    }
    if (!commit_clean_up(project, path, journal, err) ||
        !plan_make(project->top, journal, PLAN_REVERSE, record, new_journal, &plan, err) ||
        !commit_plan(project, &plan, &touched, err))
        return error_prefix(err, "an apply or undo is half done, and can't be taken back yet");

    for (const struct step *step = plan.steps; step < plan.steps + plan.count; step++) {
        AUTO_FREE char *name = utf8_printable(step->path, UTF8_ONE_LINE);
        AUTO_FREE char *note = step->note ? utf8_printable(step->note, UTF8_ONE_LINE) : NULL;
        if (step->outcome == STEP_CONFLICT)
            project_notify(project, "%s has been changed since, and stays as it is", name);
        else if (note)
            project_notify(project, "%s: %s", name, note);
    }
    edits_release(&journal);
    return forget(project, err);
}

bool transaction_run(struct project *project, struct plan *plan, struct error *err) {
    bool touched = false;
    plan_record(plan, &project->history.applying);
    if (!project_save(project, err))
        return false;
    if (commit_plan(project, plan, &touched, err)) {
        apply_record_clear(&project->history.applying);
        return true;
    }
    struct error later;
    if (touched ? take_back(project, &later) : forget(project, &later))
        return error_prefix(err, "nothing was changed");
    project_notify(project, "%s", later.message);
    return false;
}

bool transaction_lock(struct project *project, struct error *err) {
    if (!project_lock(project, err))
        return false;
    if (!project->history.applying.journal)
        return true;
    project_notify(project, "the last apply or undo was cut short; taking back what it had done");
    return take_back(project, err);
}

#include "client/apply/discard.h"

#include "base/file.h"
#include "base/text.h"
#include "client/apply/dropped.h"
#include "client/git/commits_file.h"
#include "client/run/fetch_edits.h"
#include "client/run/pending_run.h"
#include "client/run/slot.h"

bool discard_prepare(struct project *project, const struct run_record *run, struct error *err) {
    return run->state != RUN_UNAPPLIED ||
           fetch_edits_of_left_run(project, run->conversation->last, err);
}

static bool check_is_idle(const struct project *project, const struct run_record *run,
                          struct error *err) {
    return run->state != RUN_UNAPPLIED || slot_check_is_idle(project, run->conversation, err);
}

bool discard_part(struct project *project, struct run_record *run, const struct part *part,
                  struct error *err) {
    if (run->state == RUN_APPLIED)
        return error_set(err, ERROR_CONFLICT,
                         "these edits are applied; `guestroom undo` takes the last apply back");
    AUTO_FREE char *rest = project_new_edits_path(project);
    if (!check_is_idle(project, run, err) || !part_check_rest(part, project, err) ||
        !part_write(part, PART_REST, rest, err))
        return false;
    text_replace(&run->edits, path_name(rest));
    if (part_is_all(part, TAKE_ALL))
        run->state = RUN_DISCARDED;
    AUTO_PART_VIEW struct edits dropped = part_view(part);
    dropped_add(run->conversation, &dropped);
    return commits_file_note_discarded(project, run->id, &dropped, err) &&
           project_save(project, err);
}

/* A left run's edits are not downloaded to be dropped. Asking its host lets go of the lock, so the
 * runs are looked through anew after each. */
static bool skip_left_runs(struct project *project, const struct run_record *named,
                           struct string_list *skipped, struct error *err) {
    for (struct run_record *run = project->history.latest; run;) {
        if (run->state != RUN_RUNNING || (named && run != named) ||
            string_list_has(skipped, run->id)) {
            run = run->earlier;
            continue;
        }
        if (!fetch_edits_skip(project, run, err))
            return false;
        string_list_add(skipped, run->id);
        run = project->history.latest;
    }
    return true;
}

static void drop(const struct project *project, struct run_record *run) {
    AUTO_EDITS struct edits *edits = NULL;
    struct error damaged;
    run->state = RUN_DISCARDED;
    if (project_open_edits(project, run->edits, &edits, &damaged))
        dropped_add(run->conversation, edits);
}

bool discard_runs(struct project *project, struct run_record *named, struct string_list *ids,
                  struct error *err) {
    AUTO_STRINGS struct string_list skipped = {0};
    if ((named && !discard_prepare(project, named, err)) ||
        (named && named->state == RUN_CONTINUED &&
         !fetch_edits_if_missing(project, named, (struct watcher){0}, err)) ||
        !skip_left_runs(project, named, &skipped, err))
        return false;
    for (struct run_record *run = project->history.latest; run; run = run->earlier) {
        if (!run_record_may_hold_edits(run) || (named && run != named))
            continue;
        if (!check_is_idle(project, run, err))
            return false;
        /* Those that a left run went on from are one conversation's with it. */
        struct run_record *base = history_with_id(&project->history, run->builds_on);
        if (base && base->state == RUN_UNAPPLIED)
            drop(project, base);
        drop(project, run);
        string_list_add(ids, run->id);
    }
    if (!named)
        pending_run_drop(project);
    return project_save(project, err);
}

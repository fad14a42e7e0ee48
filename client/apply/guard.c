#include "client/apply/guard.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "client/select/survey.h"
#include "transfer/tree/entry_path.h"

/* The paths that are refused, of which a message has room for a few. */
struct refusals {
    struct buffer lines;
    size_t count;
};

static void refusals_free(struct refusals *refusals) {
    buffer_free(&refusals->lines);
}

static void refuse(struct refusals *refusals, const char *path, const char *reason) {
    AUTO_FREE char *line = path ? text_format("%s %s", path, reason) : text_copy(reason);
    AUTO_FREE char *printable = utf8_printable(line, UTF8_ONE_LINE);
    if (refusals->count++ < 6)
        buffer_format(&refusals->lines, "\n  %s", printable);
}

static bool none_refused(const struct refusals *refusals, const char *remedy, struct error *err) {
    return refusals->count == 0 ||
           error_set(err, ERROR_UNSAFE_PATH,
                     "nothing was applied: %zu of the edits %s refused%s:%s", refusals->count,
                     refusals->count == 1 ? "is" : "are", remedy, buffer_text(&refusals->lines));
}

static bool is_sound_link(const struct edits *edits, const struct file_version *version) {
    AUTO_BUFFER struct buffer target = {0};
    struct error ignored;
    return version->size > 0 && version->size <= ENTRY_PATH_MOST &&
           file_version_load(edits, version, &target, &ignored) &&
           strlen(buffer_text(&target)) == version->size;
}

static const char *problem_of(const struct project *project, const struct edits *edits,
                              const struct edit *edit) {
    if (entry_path_is_git(edit->path))
        return "is in git's own folder";
    if (project_is_closed(project, edit->path))
        return "is in a folder of git's or guestroom's own";
    if (edit->after.kind != FILE_NONE && edits_put_file_above(edits, edit->path))
        return "lies below a file or link of the same edits";
    if (edit->after.kind == FILE_LINK && !is_sound_link(edits, &edit->after))
        return "is a link with no proper target";
    return NULL;
}

bool guard_names(const struct project *project, const struct edits *edits, struct error *err) {
    AUTO(refusals_free) struct refusals refusals = {0};
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        struct error unsafe;
        const char *problem = NULL;
        if (!entry_path_check(edit->path, os_name(), &unsafe))
            refuse(&refusals, NULL, unsafe.message);
        else if ((problem = problem_of(project, edits, edit)))
            refuse(&refusals, edit->path, problem);
    }
    return none_refused(&refusals, "", err);
}

bool guard_kept_files(const struct project *project, const struct plan *plan,
                      const struct run_record *run, struct error *err) {
    AUTO_SURVEY struct survey survey = {0};
    AUTO(refusals_free) struct refusals refusals = {0};
    AUTO_MIRROR struct mirror mirror = {0};
    if (!project_load_mirror(project, run->holds_slot ? run->slot : NULL, &mirror, err))
        return false;

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        const struct mirror_entry *known = mirror_find(&mirror, step->path);
        if (!step_acts(step) || step->yours.kind == FILE_NONE || (known && known->shared))
            continue;
        /* The file did not go to the host. It may be newer than the run, so look again. */
        if (survey.started_ms == 0 &&
            !survey_project(project, &run->includes, &(struct mirror){0}, &survey, err))
            return false;
        if (!survey_sends(&survey, step->path))
            refuse(&refusals, step->path, "would replace or delete a file that stays home");
    }
    return none_refused(&refusals, "; see `guestroom diff`, and move your file away to take one",
                        err);
}

#include "client/apply/commit.h"

#include "base/text.h"
#include "client/apply/saved_attributes.h"
#include "client/apply/stage.h"
#include "transfer/tree/entry_path.h"

#include <errno.h>

struct commit {
    const struct project *project;
    struct plan *plan;
    const struct edits *journal;
    /* The attributes that were saved for the plan that this one reverses, or NULL. */
    const struct edits *restored;
    struct cursor *in_project;
    struct cursor *in_stage;
};

typedef bool phase(const struct commit *commit, struct step *step, struct error *err);

static bool deletes(const struct step *step) {
    return step_acts(step) && step->result.kind == FILE_NONE;
}

/* Replacing a hard link changes the ctime of its other names, so that is not always compared. */
static bool is_as_found(const struct commit *commit, const struct step *step, bool mind_ctime,
                        struct error *err) {
    const struct dir *parent = cursor_parent(commit->in_project, step->path);
    struct file_stamp now = {0};
    bool exists = parent && dir_stat(parent, path_name(step->path), &now);
    now.ctime_ns = mind_ctime ? now.ctime_ns : step->found.ctime_ns;
    if (step->yours.kind == FILE_NONE ? !exists : stamp_equal(&now, &step->found))
        return true;
    return error_set(err, ERROR_CONFLICT, "%s changed just now; try again", step->path);
}

static bool verify(const struct commit *commit, struct step *step, struct error *err) {
    return !step_acts(step) || step->yours.kind == FILE_NONE ||
           is_as_found(commit, step, true, err);
}

static bool delete_file(const struct commit *commit, struct step *step, struct error *err) {
    if (!deletes(step))
        return true;
    return is_as_found(commit, step, false, err) &&
           (dir_remove_file(cursor_parent(commit->in_project, step->path), path_name(step->path)) ||
            error_system(err, "cannot delete %s", step->path));
}

/* Removes a tree of empty folders, and never a file. */
static bool remove_if_hollow(void *parent, const char *name, enum file_kind kind) {
    struct dir *folder = kind == FILE_FOLDER ? dir_open_child(parent, name) : NULL;
    bool listed = folder && dir_list(folder, remove_if_hollow, folder);
    dir_close(folder);
    return listed && dir_remove_child(parent, name);
}

/* It is emptied first, so that at any moment it holds a start of the version and nothing else. */
static bool write_over(struct cursor *project, const char *path, const struct edits *journal,
                       const struct file_version *version, struct error *err) {
    const struct dir *parent = cursor_parent(project, path);
    AUTO_CLOSE int fd = parent ? dir_open_to_write(parent, path_name(path)) : -1;
    if (fd < 0 || !os_truncate(fd, 0))
        return error_system(err, "cannot write %s", path);
    struct writer file = writer_to_fd(&fd);
    if (!edits_copy_version(journal, version, &file, err))
        return error_prefix(err, "%s", path);
    return close(steal_fd(&fd)) == 0 || error_system(err, "cannot write %s", path);
}

/* Makes the missing folders that the reversed plan had removed, as they were. */
static bool restore_folders(const struct commit *commit, struct step *step) {
    size_t depth = 0;
    for (const char *slash = step->path; (slash = strchr(slash + 1, '/'));) {
        if (++depth <= step->depth_found)
            continue;
        AUTO_FREE char *path = text_copy_part(step->path, (size_t)(slash - step->path));
        AUTO_ATTRIBUTES struct attributes former = {0};
        AUTO_STRINGS struct string_list lost = {0};
        const struct dir *parent = cursor_parent(commit->in_project, path);
        if (parent && dir_make_child(parent, path_name(path)) &&
            saved_attributes_find(commit->restored, path, &former, NULL) &&
            !dir_write_attributes(parent, path_name(path), &former, &lost))
            return false;
        step_note_lost(step, "its folder's", &lost);
    }
    return true;
}

static bool put_in_place(const struct commit *commit, struct step *step, struct error *err) {
    if (!step_writes(step))
        return true;
    const char *name = path_name(step->path);
    AUTO_FREE char *staged = stage_path(commit->project, step);
    const struct dir *from = cursor_parent(commit->in_stage, staged);
    const struct dir *to = !commit->restored || restore_folders(commit, step)
                               ? cursor_make_parent(commit->in_project, step->path)
                               : NULL;
    if (!from || !to ||
        (step->found.kind == FILE_FOLDER && !remove_if_hollow((void *)to, name, FILE_FOLDER)))
        return error_system(err, "cannot make room for %s", step->path);
    if (!is_as_found(commit, step, false, err))
        return false;
    if (!step->in_place)
        return dir_rename(from, name, to, name) || error_system(err, "cannot write %s", step->path);
    /* The copy has shown that there is room, and now gives it up. */
    dir_remove_file(from, name);
    return write_over(commit->in_project, step->path, commit->journal, &step->result, err);
}

/* As in git, a folder goes with its last file. */
static bool prune(const struct commit *commit, struct step *step, struct error *err) {
    (void)err;
    bool reverse = commit->plan->kind == PLAN_REVERSE;
    if (!deletes(step) && !(reverse && step->wanted->kind == FILE_NONE))
        return true;
    AUTO_FREE char *folder = text_copy(step->path);
    for (size_t depth = entry_path_depth(folder) - 1; depth > step->depth_kept; depth--) {
        *strrchr(folder, '/') = '\0';
        const struct dir *parent = cursor_parent(commit->in_project, folder);
        if (parent && !dir_remove_child(parent, path_name(folder)) && errno != ENOENT)
            break;
    }
    return true;
}

static bool for_each_step(const struct commit *commit, phase *take, struct error *err) {
    for (size_t i = 0; i < commit->plan->count; i++)
        if (!take(commit, &commit->plan->steps[i], err))
            return false;
    return true;
}

static bool commit_staged(const struct commit *commit, bool *touched, struct error *err) {
    if (!for_each_step(commit, verify, err))
        return false;
    *touched = true;
    return for_each_step(commit, delete_file, err) && for_each_step(commit, put_in_place, err) &&
           for_each_step(commit, prune, err);
}

bool commit_plan(const struct project *project, struct plan *plan, bool *touched,
                 struct error *err) {
    AUTO_EDITS struct edits *journal = NULL;
    AUTO_EDITS struct edits *restored = NULL;
    AUTO_FREE char *reversed =
        plan->reversed ? project_edits_path(project, plan->reversed->journal) : NULL;
    if (!edits_open(plan->journal_path, &journal, err) ||
        (reversed && !saved_attributes_open(reversed, &restored, err)))
        return false;
    stage_remove(project, journal);
    AUTO_CURSOR struct cursor *in_project = cursor_new(project->top);
    AUTO_CURSOR struct cursor *in_stage = cursor_new(project->top);
    const struct commit commit = {project, plan, journal, restored, in_project, in_stage};
    bool done =
        stage_plan(project, plan, journal, restored, err) && commit_staged(&commit, touched, err);
    /* Windows may not remove a folder that is open. */
    cursor_release(&in_stage);
    stage_remove(project, journal);
    return done;
}

static bool holds_start_of(struct cursor *project, const char *path, const struct edits *journal,
                           struct file_version version) {
    const struct dir *parent = cursor_parent(project, path);
    struct file_stamp now;
    if (!parent || !dir_stat(parent, path_name(path), &now) || now.size >= version.size)
        return false;
    version.size = now.size;
    return file_version_is_in_project(journal, &version, project, path);
}

bool commit_clean_up(const struct project *project, const char *journal_path,
                     const struct edits *journal, struct error *err) {
    AUTO_EDITS struct edits *saved = NULL;
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    stage_remove(project, journal);
    if (!saved_attributes_open(journal_path, &saved, err))
        return false;
    for (size_t i = 0; i < journal->change_count; i++) {
        const struct edit *edit = &journal->changes[i];
        AUTO_ATTRIBUTES struct attributes former = {0};
        bool in_place = false;
        /* It is the old content that is cut short if taking it back was killed too. */
        bool is_torn = saved_attributes_find(saved, edit->path, &former, &in_place) && in_place &&
                       (holds_start_of(cursor, edit->path, journal, edit->after) ||
                        holds_start_of(cursor, edit->path, journal, edit->before));
        if (is_torn && !write_over(cursor, edit->path, journal, &edit->before, err))
            return false;
    }
    return true;
}

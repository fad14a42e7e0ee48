#include "client/apply/commit.h"

#include "base/remove.h"
#include "base/text.h"
#include "transfer/tree/entry_path.h"

#include <errno.h>

struct commit {
    const struct plan *plan;
    const struct edits *journal;
    struct cursor *project;
    struct cursor *stage;
};

typedef bool phase(const struct commit *commit, const struct step *step, struct error *err);

static bool writes(const struct step *step) {
    return step_acts(step) && step->result.kind != FILE_NONE;
}

static bool deletes(const struct step *step) {
    return step_acts(step) && step->result.kind == FILE_NONE;
}

/* The stage has the project's layout, so its file system shows which names it takes for one. */
static bool cannot_stage(const struct step *step, struct error *err) {
    if (errno == EEXIST || errno == ENOTDIR)
        return error_set(err, ERROR_UNSAFE_PATH,
                         "this file system takes %s for another of the edits' names, which differs "
                         "only in case or accents; ask the agent to rename one",
                         step->path);
    return error_system(err, "cannot write %s", step->path);
}

static bool stage_file(const struct commit *commit, const struct step *step,
                       const struct dir *parent, struct error *err) {
    const char *name = path_name(step->path);
    uint32_t mode = step->mode ? step->mode & 0777 : step->result.executable ? 0777 : 0666;
    AUTO_CLOSE int fd = dir_create_file(parent, name, mode);
    if (fd < 0)
        return cannot_stage(step, err);
    struct writer file = writer_to_fd(&fd);
    if (!edits_copy_version(commit->journal, &step->result, &file, err))
        return error_prefix(err, "%s", step->path);
    if (close(steal_fd(&fd)) != 0)
        return error_system(err, "cannot write %s", step->path);
    /* Some file systems have no modes, and refuse to set one. */
    return !step->mode || dir_set_mode(parent, name, mode) || errno == EPERM ||
           cannot_stage(step, err);
}

static bool stage(const struct commit *commit, const struct step *step, struct error *err) {
    if (!writes(step))
        return true;
    const struct dir *parent = cursor_make_parent(commit->stage, step->path);
    if (!parent)
        return cannot_stage(step, err);
    if (step->result.kind == FILE_REGULAR)
        return stage_file(commit, step, parent, err);
    AUTO_BUFFER struct buffer target = {0};
    return file_version_load(commit->journal, &step->result, &target, err) &&
           (dir_make_link(parent, path_name(step->path), buffer_text(&target)) ||
            cannot_stage(step, err));
}

/* Replacing a hard link changes the ctime of its other names, so that is not always compared. */
static bool is_as_found(const struct commit *commit, const struct step *step, bool mind_ctime,
                        struct error *err) {
    const struct dir *parent = cursor_parent(commit->project, step->path);
    struct file_stamp now = {0};
    bool exists = parent && dir_stat(parent, path_name(step->path), &now);
    now.ctime_ns = mind_ctime ? now.ctime_ns : step->found.ctime_ns;
    if (step->yours.kind == FILE_NONE ? !exists : stamp_equal(&now, &step->found))
        return true;
    return error_set(err, ERROR_CONFLICT, "%s changed just now; try again", step->path);
}

static bool verify(const struct commit *commit, const struct step *step, struct error *err) {
    return !step_acts(step) || step->yours.kind == FILE_NONE ||
           is_as_found(commit, step, true, err);
}

static bool delete_file(const struct commit *commit, const struct step *step, struct error *err) {
    if (!deletes(step))
        return true;
    return is_as_found(commit, step, false, err) &&
           (dir_remove_file(cursor_parent(commit->project, step->path), path_name(step->path)) ||
            error_system(err, "cannot delete %s", step->path));
}

/* Removes a tree of empty folders, and never a file. */
static bool remove_if_hollow(void *parent, const char *name, enum file_kind kind) {
    struct dir *folder = kind == FILE_FOLDER ? dir_open_child(parent, name) : NULL;
    bool listed = folder && dir_list(folder, remove_if_hollow, folder);
    dir_close(folder);
    return listed && dir_remove_child(parent, name);
}

static bool put_in_place(const struct commit *commit, const struct step *step, struct error *err) {
    if (!writes(step))
        return true;
    const char *name = path_name(step->path);
    const struct dir *from = cursor_parent(commit->stage, step->path);
    const struct dir *to = cursor_make_parent(commit->project, step->path);
    if (!from || !to ||
        (step->found.kind == FILE_FOLDER && !remove_if_hollow((void *)to, name, FILE_FOLDER)))
        return error_system(err, "cannot make room for %s", step->path);
    return is_as_found(commit, step, false, err) &&
           (dir_rename(from, name, to, name) || error_system(err, "cannot write %s", step->path));
}

/* As in git, a folder goes with its last file. */
static bool prune(const struct commit *commit, const struct step *step, struct error *err) {
    (void)err;
    bool reverse = commit->plan->kind == PLAN_REVERSE;
    if (!deletes(step) && !(reverse && step->wanted->kind == FILE_NONE))
        return true;
    AUTO_FREE char *folder = text_copy(step->path);
    for (size_t depth = entry_path_depth(folder) - 1; depth > step->depth_kept; depth--) {
        *strrchr(folder, '/') = '\0';
        const struct dir *parent = cursor_parent(commit->project, folder);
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

static char *stage_name(const struct project *project) {
    return text_format(STAGE_PREFIX "%s", path_name(project->folder));
}

void commit_remove_stage(const struct project *project) {
    AUTO_FREE char *name = stage_name(project);
    remove_tree_at(project->top, name);
}

static bool commit_through_stage(const struct project *project, const struct plan *plan,
                                 const struct edits *journal, bool *touched, struct error *err) {
    const struct dir *top = project->top;
    AUTO_FREE char *name = stage_name(project);
    AUTO_DIR struct dir *folder = dir_make_child(top, name) ? dir_open_child(top, name) : NULL;
    if (!folder)
        return error_system(err, "cannot write in %s", project->root);
    AUTO_CURSOR struct cursor *in_project = cursor_new(top);
    AUTO_CURSOR struct cursor *in_stage = cursor_new(folder);
    const struct commit commit = {plan, journal, in_project, in_stage};
    if (!for_each_step(&commit, stage, err) || !for_each_step(&commit, verify, err))
        return false;
    *touched = true;
    return for_each_step(&commit, delete_file, err) && for_each_step(&commit, put_in_place, err) &&
           for_each_step(&commit, prune, err);
}

bool commit_plan(const struct project *project, const struct plan *plan, bool *touched,
                 struct error *err) {
    AUTO_EDITS struct edits *journal = NULL;
    commit_remove_stage(project);
    bool done = edits_open(plan->journal_path, &journal, err) &&
                commit_through_stage(project, plan, journal, touched, err);
    commit_remove_stage(project);
    return done;
}

#include "client/apply/stage.h"

#include "base/remove.h"
#include "base/text.h"
#include "client/apply/saved_attributes.h"
#include "transfer/tree/entry_path.h"

#include <errno.h>

struct stager {
    const struct project *project;
    const struct edits *journal;
    const struct edits *restored;
    struct edits_writer *saved;
    struct cursor *in_project;
    struct cursor *in_stage;
};

static char *stage_name(const struct project *project) {
    return text_format(STAGE_PREFIX "%s", path_name(project->folder));
}

char *stage_path(const struct project *project, const struct step *step) {
    AUTO_FREE char *name = stage_name(project);
    const char *rest = step->path;
    for (size_t depth = 0; depth < step->depth_found; depth++)
        rest = strchr(rest, '/') + 1;
    return text_format("%.*s%s/%s", (int)(rest - step->path), step->path, name, rest);
}

/* Adds the folders above `path` that are not above `previous`. Of sorted paths, that gives each
 * folder once. */
static void add_folders(struct string_list *folders, const char *path, const char *previous) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        if (strncmp(path, previous, (size_t)(slash + 1 - path)) != 0)
            string_list_adopt(folders, text_copy_part(path, (size_t)(slash - path)));
}

void stage_remove(const struct project *project, const struct edits *journal) {
    AUTO_FREE char *name = stage_name(project);
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    AUTO_STRINGS struct string_list folders = {0};
    string_list_add(&folders, "");
    for (size_t i = 0; i < journal->change_count; i++)
        add_folders(&folders, journal->changes[i].path, i > 0 ? journal->changes[i - 1].path : "");
    for (size_t i = 0; i < folders.count; i++) {
        const struct dir *folder = cursor_folder(cursor, folders.items[i]);
        if (folder)
            remove_tree_at(folder, name);
    }
}

/* A stage has the project's layout, so its file system shows which names it takes for one. */
static bool cannot_stage(const struct step *step, struct error *err) {
    if (errno == EEXIST || errno == ENOTDIR)
        return error_set(err, ERROR_UNSAFE_PATH,
                         "this file system takes %s for another of the edits' names, which differs "
                         "only in case or accents; ask the agent to rename one",
                         step->path);
    return error_system(err, "cannot write %s", step->path);
}

static bool write_content(const struct stager *stager, const struct step *step,
                          const struct dir *stage, uint32_t mode, struct error *err) {
    const char *name = path_name(step->path);
    if (step->result.kind == FILE_LINK) {
        AUTO_BUFFER struct buffer target = {0};
        return file_version_load(stager->journal, &step->result, &target, err) &&
               (dir_make_link(stage, name, buffer_text(&target)) || cannot_stage(step, err));
    }
    AUTO_CLOSE int fd = dir_create_file(stage, name, mode);
    if (fd < 0)
        return cannot_stage(step, err);
    struct writer file = writer_to_fd(&fd);
    if (!edits_copy_version(stager->journal, &step->result, &file, err))
        return error_prefix(err, "%s", step->path);
    return close(steal_fd(&fd)) == 0 || error_system(err, "cannot write %s", step->path);
}

/* With no attributes to keep, a file has what its folder and the umask give. */
static bool write_new(const struct stager *stager, const struct step *step, const struct dir *stage,
                      struct error *err) {
    uint32_t mode = step->mode ? step->mode & 0777 : step->result.executable ? 0777 : 0666;
    if (!write_content(stager, step, stage, mode, err))
        return false;
    /* Some file systems have no modes, and refuse to set one. */
    return !step->mode || step->result.kind == FILE_LINK ||
           dir_set_mode(stage, path_name(step->path), mode) || errno == EPERM ||
           cannot_stage(step, err);
}

static bool write_with(const struct stager *stager, const struct step *step,
                       const struct dir *stage, const struct attributes *attributes,
                       struct string_list *lost, struct error *err) {
    return write_content(stager, step, stage, 0600, err) &&
           (dir_write_attributes(stage, path_name(step->path), attributes, lost) ||
            cannot_stage(step, err));
}

/* Writing over a file that has other names would change those too, even outside the project. */
static bool can_write_over(const struct stager *stager, const struct step *step,
                           const struct attributes *found) {
    if (step->result.kind != FILE_REGULAR || found->links > 1 || found->mode != step->found.mode)
        return false;
    const struct dir *parent = cursor_parent(stager->in_project, step->path);
    AUTO_CLOSE int fd = parent ? dir_open_to_write(parent, path_name(step->path)) : -1;
    return fd >= 0;
}

/* Changes `found` to what the new file gets. */
static bool write_successor(const struct stager *stager, struct step *step, const struct dir *stage,
                            struct attributes *found, struct string_list *lost, struct error *err) {
    if (step->result.kind == FILE_REGULAR)
        found->mode = (found->mode & 07000) | (step->mode & 0777);
    /* They were granted to the old program, and the kernel too drops them on a write. */
    bool privileged = attributes_are_privileged(found);
    attributes_drop_privileges(found);
    if (!write_with(stager, step, stage, found, lost, err))
        return false;
    step->in_place = lost->count > 0 && !privileged && can_write_over(stager, step, found);
    if (step->in_place)
        string_list_free(lost);
    if (privileged)
        string_list_add(lost, "setuid, setgid or capabilities");
    if (found->links > 1)
        string_list_add(lost, "hard links, whose other names keep the old content");
    return true;
}

static bool write_result(const struct stager *stager, struct step *step, struct attributes *found,
                         struct error *err) {
    AUTO_FREE char *path = stage_path(stager->project, step);
    const struct dir *stage = cursor_make_parent(stager->in_stage, path);
    if (!stage)
        return cannot_stage(step, err);
    AUTO_ATTRIBUTES struct attributes former = {0};
    AUTO_STRINGS struct string_list lost = {0};
    bool replaces = step->yours.kind == step->result.kind;
    /* A file that is there keeps what it has now, unless it has privileges to get back. */
    bool restores = saved_attributes_find(stager->restored, step->path, &former, NULL) &&
                    (!replaces || attributes_are_privileged(&former));
    bool written = restores   ? write_with(stager, step, stage, &former, &lost, err)
                   : replaces ? write_successor(stager, step, stage, found, &lost, err)
                              : write_new(stager, step, stage, err);
    step_note_lost(step, "its", &lost);
    return written;
}

static bool read_attributes(const struct stager *stager, const char *path, struct attributes *out,
                            struct error *err) {
    const struct dir *parent = cursor_parent(stager->in_project, path);
    return (parent && dir_read_attributes(parent, path_name(path), out)) ||
           error_system(err, "cannot read the attributes of %s", path);
}

static bool stage_step(const struct stager *stager, struct step *step, struct error *err) {
    AUTO_ATTRIBUTES struct attributes found = {0};
    AUTO_ATTRIBUTES struct attributes passed_on = {0};
    bool exists = step->yours.kind != FILE_NONE;
    if (exists && !read_attributes(stager, step->path, &found, err))
        return false;
    attributes_copy(&found, &passed_on);
    return (!step_writes(step) || write_result(stager, step, &passed_on, err)) &&
           (!exists ||
            saved_attributes_add(stager->saved, step->path, &found, step->in_place, err));
}

/* A folder goes with its last file, so any that is above a deleted one may have to come back. */
static bool save_folders(const struct stager *stager, struct error *err) {
    AUTO_STRINGS struct string_list folders = {0};
    const char *previous = "";
    for (size_t i = 0; i < stager->journal->change_count; i++) {
        const struct edit *edit = &stager->journal->changes[i];
        if (edit->after.kind != FILE_NONE)
            continue;
        add_folders(&folders, edit->path, previous);
        previous = edit->path;
    }
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_ATTRIBUTES struct attributes found = {0};
        if (!read_attributes(stager, folders.items[i], &found, err) ||
            !saved_attributes_add(stager->saved, folders.items[i], &found, false, err))
            return false;
    }
    return true;
}

bool stage_plan(const struct project *project, struct plan *plan, const struct edits *journal,
                const struct edits *restored, struct error *err) {
    AUTO_EDITS_WRITER struct edits_writer *saved = NULL;
    AUTO_CURSOR struct cursor *in_project = cursor_new(project->top);
    AUTO_CURSOR struct cursor *in_stage = cursor_new(project->top);
    if (!saved_attributes_create(plan->journal_path, &saved, err))
        return false;
    const struct stager stager = {project, journal, restored, saved, in_project, in_stage};
    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step_acts(step) && !stage_step(&stager, step, err))
            return false;
    return save_folders(&stager, err) && edits_writer_finish(saved, err);
}

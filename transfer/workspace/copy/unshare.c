#include "transfer/workspace/copy/copy.h"

#include "base/file.h"
#include "base/random.h"
#include "transfer/workspace/copy/files.h"

#include <errno.h>

static bool unshare_file(const struct workspace *workspace, struct file_copier *copier,
                         struct cursor *cursor, struct record *record, struct error *err) {
    const char *path = catalog_path(&workspace->catalog, record);
    const char *name = path_name(path);
    const struct dir *parent = cursor_parent(cursor, path);
    struct file_stamp stamp;
    record->shared = false;
    if (!parent || !dir_stat(parent, name, &stamp))
        return errno == ENOENT || errno == ENOTDIR ||
               error_system(err, "cannot copy \"%.300s\"", path);
    if (stamp.kind != FILE_REGULAR || stamp.links == 1)
        return true;
    bool was_untouched = workspace_has_stamp(workspace, record, &stamp);
    AUTO_FREE char *draft = random_hex(8);
    if (!file_copy(copier, parent, name, &stamp, parent, draft, err))
        return false;
    if (!dir_rename(parent, draft, parent, name) || !dir_stat(parent, name, &stamp))
        return error_system(err, "cannot copy \"%.300s\"", path);
    if (was_untouched)
        record_set_stamp(record, &stamp);
    return true;
}

bool workspace_unshare(struct workspace *workspace, const struct limits *limits,
                       struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    if (!workspace_check_whole(workspace, err) || !workspace_open_tree(workspace, &top, err))
        return false;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    struct file_copier copier = {.room = {workspace->folder, .limits = limits}};
    for (size_t i = 1; i < workspace->catalog.count; i++) {
        struct record *record = &workspace->catalog.records[i];
        if (record->kind == FILE_REGULAR && !unshare_file(workspace, &copier, cursor, record, err))
            return false;
    }
    AUTO_FREE char *mark = workspace_mark_path(workspace->folder);
    return workspace_end_change(workspace, err) && workspace_save(workspace, err) &&
           (os_remove_file(mark) || error_system(err, "cannot remove %s", mark));
}

/* The two ways in which a peer's files enter a workspace. */
#include "base/file.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "transfer/archive/delta.h"
#include "transfer/tree/cursor.h"
#include "transfer/workspace/unpack.h"

static bool unpack_and_end_change(struct workspace *workspace, const struct dir *top,
                                  const struct reader *archive, enum unpack_mode mode,
                                  const struct limits *limits, struct error *err) {
    workspace->whole = false;
    uint64_t packed_before = workspace->pack.written;
    if (!unpack(workspace, top, archive, mode, limits, err))
        return false;
    /* What was written in the clock's last tick has to be read again after the run. Where that may
     * be a huge file, it is cheaper to let the tick pass. */
    enum { LONGEST_TICK_MS = 10 };
    if (workspace->pack.written - packed_before > 256 * MB)
        os_sleep_ms(LONGEST_TICK_MS);
    return workspace_end_change(workspace, err);
}

static bool clear(struct workspace *workspace, const struct dir *top, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(workspace->project, &names, err))
        return false;
    workspace->whole = false;
    workspace->unlisted_bytes = workspace->pack.written = 0;
    appender_free(&workspace->pack);
    catalog_free(&workspace->catalog);
    workspace->catalog = catalog_new();
    /* Truncating the pack instead would make ext4 write all of it out when it is closed. */
    cleanup_close(&workspace->pack.fd);
    bool cleared = remove_tree(workspace->index_path) && remove_tree(workspace->pack_path);
    for (size_t i = 0; cleared && i < names.count; i++)
        cleared = remove_tree_at(top, names.items[i]);
    workspace->pack.fd = cleared ? os_open(workspace->pack_path, OPEN_UPDATE) : -1;
    return workspace->pack.fd >= 0 || error_system(err, "cannot clear %s", workspace->folder);
}

bool workspace_fill(struct workspace *workspace, const struct reader *archive,
                    const struct limits *limits, struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    return workspace_open_tree(workspace, &top, err) && clear(workspace, top, err) &&
           unpack_and_end_change(workspace, top, archive, UNPACK_PROJECT, limits, err);
}

struct deleter {
    struct workspace *workspace;
    struct cursor *cursor;
};

static bool delete_path(void *context, const char *path, struct error *err) {
    const struct deleter *deleter = context;
    struct catalog *catalog = &deleter->workspace->catalog;
    size_t length = strlen(path);
    if (!catalog_find(catalog, path, length))
        return true;
    deleter->workspace->whole = false;
    const struct dir *parent = cursor_parent(deleter->cursor, path);
    if (!parent || !remove_tree_at(parent, path_name(path)))
        return error_system(err, "cannot delete \"%.300s\"", path);
    for (size_t emptied = cursor_remove_empty_parents(deleter->cursor, path); emptied > 0;)
        emptied -= path[--length] == '/';
    catalog_drop(catalog, catalog_find(catalog, path, length));
    return true;
}

static bool delete_paths(struct workspace *workspace, const struct dir *top,
                         const struct reader *delta, struct error *err) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    struct deleter deleter = {workspace, cursor};
    return delta_read_head(delta, delete_path, &deleter, err);
}

bool workspace_update(struct workspace *workspace, const struct reader *delta,
                      const struct limits *limits, struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    return workspace_check_whole(workspace, err) && workspace_open_tree(workspace, &top, err) &&
           delete_paths(workspace, top, delta, err) &&
           unpack_and_end_change(workspace, top, delta, UNPACK_DELTA, limits, err);
}

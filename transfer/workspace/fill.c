/* The two ways in which a peer's files enter a workspace. Where there is a tree to lose, all of the
 * upload is read into a pack and judged before the tree is touched. */
#include "base/file.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "transfer/workspace/project_limits.h"
#include "transfer/workspace/unpack.h"

static bool end_change(struct workspace *workspace, uint64_t packed_before, struct error *err) {
    /* What was written in the clock's last tick has to be read again after the run. Where that may
     * be a huge file, it is cheaper to let the tick pass. */
    enum { LONGEST_TICK_MS = 10 };
    if (workspace->pack.written - packed_before > 256 * MB)
        os_sleep_ms(LONGEST_TICK_MS);
    return workspace_end_change(workspace, err);
}

/* Forgets the project, and closes its pack. */
static void start_afresh(struct workspace *workspace) {
    workspace->whole = false;
    workspace->unlisted_bytes = workspace->pack.written = 0;
    appender_free(&workspace->pack);
    catalog_free(&workspace->catalog);
    workspace->catalog = catalog_new();
    cleanup_close(&workspace->pack.fd);
    cleanup_close(&workspace->base);
    workspace->pack.fd = workspace->base = -1;
}

static bool open_pack(struct workspace *workspace, const char *path, struct error *err) {
    workspace->pack.fd = os_open(path, OPEN_UPDATE);
    return workspace->pack.fd >= 0 || error_system(err, "cannot open %s", path);
}

static bool clear(struct workspace *workspace, const struct dir *top, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(workspace->project, &names, err))
        return false;
    /* Truncating the pack instead would make ext4 write all of it out when it is closed. */
    bool cleared = remove_tree(workspace->index_path) && remove_tree(workspace->pack_path);
    for (size_t i = 0; cleared && i < names.count; i++)
        cleared = remove_tree_at(top, names.items[i]);
    AUTO_FREE char *base = workspace_base_path(workspace->folder);
    AUTO_FREE char *mark = workspace_mark_path(workspace->folder);
    workspace->is_shared = false;
    return (cleared && remove_tree(base) && remove_tree(mark)) ||
           error_system(err, "cannot clear %s", workspace->folder);
}

static bool replace(struct workspace *workspace, const struct unpack_spec *spec,
                    struct error *err) {
    AUTO_FREE char *draft = path_join(workspace->folder, PACK_DRAFT_NAME);
    os_remove_file(draft);
    if (!open_pack(workspace, draft, err) || !unpack(workspace, spec, err) ||
        !workspace_mark_touched(workspace, err) || !clear(workspace, spec->top, err))
        return false;
    close(steal_fd(&workspace->pack.fd));
    if (!os_rename(draft, workspace->pack_path))
        return error_system(err, "cannot replace %s", workspace->pack_path);
    return open_pack(workspace, workspace->pack_path, err) &&
           staging_apply(spec->staging, workspace, spec->top, err);
}

bool workspace_fill(struct workspace *workspace, const struct reader *archive,
                    const struct limits *limits, struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    if (!workspace_open_tree(workspace, &top, err))
        return false;
    AUTO_STAGING struct staging staging = {0};
    struct unpack_spec spec = {top, archive, UNPACK_PROJECT, limits,
                               .staging = workspace->whole ? &staging : NULL};
    start_afresh(workspace);
    bool filled = spec.staging ? replace(workspace, &spec, err)
                               : clear(workspace, top, err) &&
                                     open_pack(workspace, workspace->pack_path, err) &&
                                     unpack(workspace, &spec, err);
    return filled && end_change(workspace, 0, err);
}

struct update {
    struct workspace *workspace;
    const struct limits *limits;
    struct staging *staging;
    struct rebuilds *rebuilds;
    uint64_t paths;
};

/* A compact delta's head is compressed, so its size is no bound. It may delete all that there is,
 * and rebuild as much. */
static bool count_path(struct update *update, struct error *err) {
    return project_limits_check_entries(update->limits, ++update->paths / 3, err);
}

static bool rebuild_file(void *context, const struct rebuild *file, struct error *err) {
    struct update *update = context;
    return count_path(update, err) && rebuilds_add(update->rebuilds, update->workspace, file, err);
}

static bool delete_path(void *context, const char *path, struct error *err) {
    struct update *update = context;
    if (catalog_find(&update->workspace->catalog, path, strlen(path))) {
        update->workspace->whole = false;
        staging_delete(update->staging, &update->workspace->catalog, path);
    }
    return count_path(update, err);
}

bool workspace_update(struct workspace *workspace, const struct reader *delta,
                      const struct limits *limits, struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    AUTO_STAGING struct staging staging = {0};
    AUTO_REBUILDS struct rebuilds rebuilds = {0};
    AUTO_DELTA_BODY struct delta_body body = {0};
    struct update update = {workspace, limits, &staging, .rebuilds = &rebuilds};
    if (!workspace_check_whole(workspace, err) || !workspace_open_tree(workspace, &top, err) ||
        !delta_read_head(delta, &(struct delta_visitor){rebuild_file, delete_path, &update}, &body,
                         err))
        return false;
    workspace->whole = false;
    uint64_t packed_before = workspace->pack.written;
    const struct unpack_spec spec = {top,    &body.reader, UNPACK_DELTA,
                                     limits, &staging,     body.decoder ? &rebuilds : NULL};
    return unpack(workspace, &spec, err) && rebuilds_check(&rebuilds, workspace, err) &&
           workspace_mark_touched(workspace, err) && staging_apply(&staging, workspace, top, err) &&
           end_change(workspace, packed_before, err);
}

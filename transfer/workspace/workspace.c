#include "transfer/workspace/workspace_internal.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "policy/disk_floor.h"
#include "policy/shared_tree.h"
#include "transfer/tree/cursor.h"
#include "transfer/workspace/index_file.h"

#include <errno.h>

static const char tree_name[] = WORKSPACE_TREE;
static const char pack_name[] = "pack";
static const char index_name[] = "index";
/* An empty file, there from an upload's first touch of the tree until its new version is recorded.
 */
static const char touched_name[] = "touched";

char *workspace_project_path(const char *folder) {
    return path_join(folder, tree_name);
}

char *workspace_base_path(const char *folder) {
    return path_join(folder, "base");
}

char *workspace_mark_path(const char *folder) {
    return path_join(folder, WORKSPACE_TREE SHARED_TREE_SUFFIX);
}

bool workspace_prepare(const char *folder, struct error *err) {
    if (!folder_make(folder, err))
        return false;
    AUTO_DIR struct dir *dir = dir_open(folder);
    struct file_stamp top;
    bool usable = dir && (dir_stat(dir, tree_name, &top) && top.kind == FILE_FOLDER
                              ? (top.mode & 0700) == 0700 || dir_set_mode(dir, tree_name, 0755)
                              : remove_tree_at(dir, tree_name) && dir_make_child(dir, tree_name));
    return usable || error_system(err, "cannot prepare %s", folder);
}

bool workspace_open_tree(const struct workspace *workspace, struct dir **out, struct error *err) {
    AUTO_DIR struct dir *folder = dir_open(workspace->folder);
    *out = folder ? dir_open_child(folder, tree_name) : NULL;
    return *out || error_system(err, "cannot open %s", workspace->project);
}

/* Nothing here is synced to disk, so a power cut can leave files empty that the index describes.
 * They must not pass for an agent's edits. */
static bool survived(const struct workspace *workspace, const struct dir *top) {
    struct file_stamp stamp;
    struct file_stamp base = {0};
    if (!os_stat_fd(workspace->pack.fd, &stamp) || stamp.size < workspace->pack.written ||
        (workspace->base >= 0 && !os_stat_fd(workspace->base, &base)))
        return false;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    for (size_t i = 0; i < workspace->catalog.count; i++) {
        const struct record *record = &workspace->catalog.records[i];
        if (record_has_bytes(record) && record->in_base &&
            record->offset + record->size > base.size)
            return false;
        if (!record_has_bytes(record) || record->diverged)
            continue;
        const char *path = catalog_path(&workspace->catalog, record);
        const struct dir *parent = cursor_parent(cursor, path);
        if (!parent || !dir_stat(parent, path_name(path), &stamp) || stamp.kind != record->kind ||
            (stamp.kind == FILE_REGULAR && stamp.size != record->size))
            return false;
    }
    return true;
}

static bool load(struct workspace *workspace, struct error *err) {
    enum index_state index = INDEX_MISSING;
    if (!index_load(workspace, &index, err))
        return false;
    workspace->pack.fd = os_open(workspace->pack_path, OPEN_UPDATE);
    if (workspace->pack.fd < 0)
        return error_system(err, "cannot open %s", workspace->pack_path);
    AUTO_DIR struct dir *top = NULL;
    if (!workspace_open_tree(workspace, &top, err))
        return false;
    workspace->whole = index == INDEX_OF_THIS_SERVER;
    if (index != INDEX_OF_ANOTHER_SERVER || !survived(workspace, top))
        return true;
    /* Saved at once, since the tree can't be checked again after an agent has changed it. */
    workspace->whole = true;
    return index_save(workspace, err);
}

static bool load_to_read(struct workspace *workspace, struct error *err) {
    enum index_state index = INDEX_MISSING;
    if (!index_load(workspace, &index, err))
        return false;
    workspace->pack.fd = os_open(workspace->pack_path, OPEN_READ);
    workspace->whole = index == INDEX_OF_THIS_SERVER && workspace->pack.fd >= 0;
    return workspace_check_whole(workspace, err);
}

static bool open_base(struct workspace *workspace, struct error *err) {
    AUTO_FREE char *base = workspace_base_path(workspace->folder);
    AUTO_FREE char *mark = workspace_mark_path(workspace->folder);
    workspace->is_shared = file_exists(mark);
    workspace->base = os_open(base, OPEN_READ);
    return workspace->base >= 0 || errno == ENOENT || error_system(err, "cannot open %s", base);
}

static bool open_with(bool (*loader)(struct workspace *, struct error *), const char *folder,
                      uint64_t server_id, struct workspace **out, struct error *err) {
    struct workspace *workspace = memory_alloc(sizeof *workspace);
    *workspace = (struct workspace){.folder = text_copy(folder),
                                    .project = workspace_project_path(folder),
                                    .pack_path = path_join(folder, pack_name),
                                    .index_path = path_join(folder, index_name),
                                    .server_id = server_id,
                                    .catalog = catalog_new(),
                                    .pack = {.fd = -1}};
    if (!open_base(workspace, err) || !loader(workspace, err)) {
        workspace_close(workspace);
        return false;
    }
    *out = workspace;
    return true;
}

bool workspace_open(const char *folder, uint64_t server_id, struct workspace **out,
                    struct error *err) {
    return open_with(load, folder, server_id, out, err);
}

bool workspace_open_to_read(const char *folder, uint64_t server_id, struct workspace **out,
                            struct error *err) {
    return open_with(load_to_read, folder, server_id, out, err);
}

void workspace_close(struct workspace *workspace) {
    if (!workspace)
        return;
    cleanup_close(&workspace->pack.fd);
    cleanup_close(&workspace->base);
    appender_free(&workspace->pack);
    catalog_free(&workspace->catalog);
    free(workspace->index_path);
    free(workspace->pack_path);
    free(workspace->project);
    free(workspace->folder);
    free(workspace);
}

uint64_t workspace_disk_bytes(const struct workspace *workspace) {
    const struct catalog *catalog = &workspace->catalog;
    uint64_t index_bytes = catalog->count * sizeof(struct record) + catalog->paths.size;
    struct catalog_totals totals = catalog_sum(catalog);
    return totals.disk_bytes - totals.shared_disk_bytes + workspace->unlisted_bytes +
           workspace->pack.written + index_bytes;
}

struct slice workspace_bytes_of(const struct workspace *workspace, const struct record *record) {
    return (struct slice){record->in_base ? workspace->base : workspace->pack.fd, record->offset,
                          record->size};
}

bool workspace_has_stamp(const struct workspace *workspace, const struct record *record,
                         const struct file_stamp *stamp) {
    struct file_stamp compared = *stamp;
    if (workspace->is_shared && stamp->links > 1)
        compared.ctime_ns = record->ctime_ns;
    return record_has_stamp(record, &compared);
}

bool workspace_check_whole(const struct workspace *workspace, struct error *err) {
    return workspace->whole ||
           error_set(err, ERROR_WORKSPACE_CHANGED,
                     "the workspace was left incomplete; upload the whole project again");
}

/* Touching the pack reads the clock that stamps the tree, which may lag behind the system's. */
bool workspace_end_change(struct workspace *workspace, struct error *err) {
    struct file_stamp touched;
    if (!appender_flush(&workspace->pack, err))
        return false;
    appender_free(&workspace->pack);
    if (!os_set_mtime(workspace->pack.fd, os_now_ms() * 1000000) ||
        !os_stat_fd(workspace->pack.fd, &touched))
        return error_system(err, "cannot write %s", workspace->pack_path);
    workspace->verified_ns = touched.ctime_ns;
    workspace->whole = true;
    return true;
}

static bool copy_live_bytes(const struct workspace *workspace, struct appender *to,
                            uint64_t *offsets, struct error *err) {
    for (size_t i = 0; i < workspace->catalog.count; i++) {
        const struct record *record = &workspace->catalog.records[i];
        struct slice bytes = workspace_bytes_of(workspace, record);
        struct reader from = slice_reader(&bytes);
        struct slice copied = bytes;
        if (record_has_bytes(record) && !record->in_base &&
            !appender_add(to, &from, record->size, &copied, err))
            return false;
        offsets[i] = copied.offset;
    }
    return appender_flush(to, err);
}

/* A new pack only saves space: where there is no room to make it, the old one serves on. */
static bool compact_pack(struct workspace *workspace, struct error *err) {
    AUTO_FREE char *draft = path_join(workspace->folder, PACK_DRAFT_NAME);
    AUTO_FREE uint64_t *offsets = memory_resize(NULL, workspace->catalog.count, sizeof *offsets);
    AUTO(appender_free) struct appender pack = {.fd = os_open(draft, OPEN_TRUNCATE)};
    struct error no_room;
    bool copied = pack.fd >= 0 && copy_live_bytes(workspace, &pack, offsets, &no_room);
    cleanup_close(&pack.fd);
    /* The old index must never meet the new pack. */
    if (!copied || (file_exists(workspace->index_path) && !os_remove_file(workspace->index_path))) {
        os_remove_file(draft);
        return true;
    }
    close(steal_fd(&workspace->pack.fd));
    if (os_rename(draft, workspace->pack_path))
        workspace->pack.fd = os_open(workspace->pack_path, OPEN_UPDATE);
    workspace->whole = workspace->pack.fd >= 0;
    workspace->pack.written = pack.written;
    for (size_t i = 0; i < workspace->catalog.count; i++)
        workspace->catalog.records[i].offset = offsets[i];
    return workspace->whole || error_system(err, "cannot replace %s", workspace->pack_path);
}

static bool has_room_for(const struct workspace *workspace, uint64_t bytes) {
    struct disk disk = os_disk(workspace->folder);
    return disk_has_room(&disk, FLOOR_RUNS, (struct disk_amount){bytes, 1});
}

bool workspace_save(struct workspace *workspace, struct error *err) {
    if (!workspace_check_whole(workspace, err))
        return false;
    struct catalog_totals totals = catalog_sum(&workspace->catalog);
    if (totals.dropped > workspace->catalog.count / 2)
        catalog_shrink(&workspace->catalog);
    uint64_t live_bytes = totals.bytes - totals.base_bytes;
    bool mostly_dead = workspace->pack.written > 2 * live_bytes + MB;
    return (!mostly_dead || !has_room_for(workspace, live_bytes) || compact_pack(workspace, err)) &&
           index_save(workspace, err);
}

static uint64_t size_of(const char *folder, const char *name) {
    AUTO_FREE char *path = path_join(folder, name);
    struct file_stamp stamp;
    return os_stat(path, &stamp) ? stamp.size : 0;
}

char *workspace_base_for_copy(const char *folder) {
    AUTO_FREE char *base = workspace_base_path(folder);
    return file_exists(base) ? STEAL(base) : path_join(folder, pack_name);
}

uint64_t workspace_packed_bytes(const char *folder) {
    return size_of(folder, pack_name) + size_of(folder, PACK_DRAFT_NAME);
}

bool workspace_mark_touched(const struct workspace *workspace, struct error *err) {
    AUTO_FREE char *path = path_join(workspace->folder, touched_name);
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    return fd >= 0 || error_system(err, "cannot make %s", path);
}

void workspace_confirm(const char *folder) {
    AUTO_FREE char *path = path_join(folder, touched_name);
    os_remove_file(path);
}

bool workspace_roll_back(const char *folder) {
    AUTO_FREE char *touched = path_join(folder, touched_name);
    AUTO_FREE char *draft = path_join(folder, PACK_DRAFT_NAME);
    AUTO_FREE char *index = path_join(folder, index_name);
    AUTO_FREE char *pack = path_join(folder, pack_name);
    if (file_exists(touched))
        return false;
    os_remove_file(draft);
    uint64_t described = 0;
    if (!index_read_pack_bytes(index, &described) || size_of(folder, pack_name) <= described)
        return true;
    AUTO_CLOSE int fd = os_open(pack, OPEN_UPDATE);
    if (fd < 0 || !os_truncate(fd, described))
        fprintf(stderr, "guestroom: cannot shorten %s\n", pack);
    return true;
}

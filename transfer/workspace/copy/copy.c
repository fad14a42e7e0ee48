/* The catalog and the pack say what the copy holds. A tree only ever saves writing a file. */
#include "transfer/workspace/copy/copy.h"

#include "base/file.h"
#include "base/os/clone.h"
#include "base/text.h"
#include "transfer/workspace/compare.h"
#include "transfer/workspace/copy/files.h"
#include "transfer/workspace/omissions.h"

#include <errno.h>

struct copier {
    struct workspace *workspace;
    const struct copy_spec *spec;
    /* In the three trees. That of a busy source may be NULL, like the donor's. */
    struct cursor *cursor, *source, *donor;
    const struct workspace *donor_workspace;
    struct placer *placer;
    struct headroom room;
    struct file_copier files;
    bool is_partial;
};

static void close_other(struct workspace **other) {
    workspace_close(*other);
}

static bool take_catalog(struct copier *copier, struct error *err) {
    struct workspace *workspace = copier->workspace;
    AUTO(close_other) struct workspace *source = NULL;
    if (!workspace_open_to_read(copier->spec->source, workspace->server_id, &source, err))
        return false;
    copier->is_partial = !copier->spec->source_is_idle || source->unlisted_bytes > 0;
    catalog_free(&workspace->catalog);
    workspace->catalog = source->catalog;
    source->catalog = (struct catalog){0};
    for (size_t i = 1; i < workspace->catalog.count; i++) {
        struct record *record = &workspace->catalog.records[i];
        if (!record_has_bytes(record))
            continue;
        struct slice bytes = workspace_bytes_of(source, record);
        record->in_base = workspace->base >= 0 && (record->in_base || source->base < 0);
        if (record->in_base)
            continue;
        struct reader packed = slice_reader(&bytes);
        struct reader from = headroom_reader(&(struct headroom_reader){&copier->room, &packed});
        struct slice added;
        if (!appender_add(&workspace->pack, &from, record->size, &added, err))
            return false;
        if (added.size < record->size)
            return workspace_check_whole(workspace, err);
        record->offset = added.offset;
    }
    /* After a power cut, an earlier index would have the source write over this base. */
    bool gives_base = workspace->base >= 0 && source->base < 0;
    AUTO_CLOSE int index = gives_base ? os_open(source->index_path, OPEN_READ) : -1;
    if (index >= 0 && !os_sync(index) && errno == EIO)
        return error_system(err, "cannot store %s", source->index_path);
    return appender_flush(&workspace->pack, err);
}

static bool find(struct cursor *cursor, const char *path, struct walk_entry *out) {
    *out = (struct walk_entry){path, path_name(path), .parent = cursor_parent(cursor, path)};
    return out->parent && dir_stat(out->parent, out->name, &out->stamp);
}

/* Nothing may ever have to change the mode of a linked file. */
static bool looks_right(const struct record *record, const struct file_stamp *stamp) {
    return stamp->kind == FILE_REGULAR && stamp->size == record->size &&
           stamp->mtime_ns == record->mtime_ns && stamp->mode == record->mode &&
           (stamp->mode & 0400);
}

static bool has_right_bytes(const struct copier *copier, const struct record *record,
                            const struct walk_entry *made) {
    if (!record->withheld)
        return compare_bytes(copier->workspace, record, made);
    AUTO_CLOSE int fd = cursor_open_file(copier->source, made->path);
    return fd >= 0 && compare_slice((struct slice){fd, 0, record->size}, FILE_REGULAR, made);
}

/* A run may be changing the other tree, so it is the new name that is judged. */
static bool keep_if_right(const struct copier *copier, struct record *record,
                          struct walk_entry *made, const struct record *known) {
    bool is_right =
        dir_stat(made->parent, made->name, &made->stamp) && looks_right(record, &made->stamp) &&
        ((known && known->inode == made->stamp.inode) || has_right_bytes(copier, record, made));
    if (is_right)
        record_set_stamp(record, &made->stamp);
    else
        dir_remove_file(made->parent, made->name);
    return is_right;
}

static bool link_file(const struct copier *copier, struct record *record, struct walk_entry *made) {
    const struct record *theirs =
        catalog_find(&copier->donor_workspace->catalog, made->path, strlen(made->path));
    const struct dir *parent = theirs ? cursor_parent(copier->donor, made->path) : NULL;
    if (!parent || theirs->diverged || theirs->mtime_ns != record->mtime_ns ||
        !dir_link_file(parent, made->name, made->parent, made->name))
        return false;
    bool is_same = text_equal(copier->spec->donor, copier->spec->source) ||
                   (theirs->in_base && record->in_base && theirs->offset == record->offset);
    if (!keep_if_right(copier, record, made, is_same ? theirs : NULL))
        return false;
    record->shared = theirs->shared;
    return true;
}

static bool clone_file(const struct copier *copier, struct record *record,
                       struct walk_entry *made) {
    struct walk_entry found;
    record->shared = false;
    return copier->source && find(copier->source, made->path, &found) &&
           looks_right(record, &found.stamp) &&
           file_clone(found.parent, found.name, &found.stamp, made->parent, made->name) &&
           keep_if_right(copier, record, made, NULL);
}

static bool reuse(const struct copier *copier, struct record *record, const char *path) {
    if (record->kind != FILE_REGULAR || (!copier->donor && !copier->spec->reflinks))
        return false;
    struct walk_entry made = {path, path_name(path), .parent = cursor_parent(copier->cursor, path)};
    return made.parent && (copier->donor ? link_file : clone_file)(copier, record, &made);
}

/* What held a secret of the host stays where it is. */
static bool is_carried(const struct copier *copier, const struct record *record) {
    return !record->withheld || (copier->spec->source_is_idle && record->kind != FILE_SPECIAL &&
                                 record->omitted_for != OMIT_SECRET);
}

static bool copy_withheld(struct copier *copier, struct record *record, const char *path,
                          struct error *err) {
    struct walk_entry found;
    if (!find(copier->source, path, &found) || found.stamp.kind != record->kind) {
        catalog_drop(&copier->workspace->catalog, record);
        return true;
    }
    const struct dir *to = cursor_parent(copier->cursor, path);
    struct file_stamp made;
    if (to &&
        !file_copy(&copier->files, found.parent, found.name, &found.stamp, to, found.name, err))
        return false;
    if (!to || !dir_stat(to, found.name, &made))
        return error_system(err, "cannot copy \"%.300s\"", path);
    record_set_stamp(record, &made);
    return true;
}

static bool make_entry(struct copier *copier, struct record *record, struct error *err) {
    const char *path = catalog_path(&copier->workspace->catalog, record);
    if (!is_carried(copier, record)) {
        copier->is_partial |= record->kind != FILE_SPECIAL;
        catalog_drop(&copier->workspace->catalog, record);
        return true;
    }
    /* The copy has the peer's version, which must look new to a build. */
    if (record->diverged)
        record->mtime_ns = 0;
    else if (reuse(copier, record, path))
        return true;
    record->diverged = record->shared = false;
    if (record->withheld && record->kind != FILE_FOLDER)
        return copy_withheld(copier, record, path, err);
    return headroom_add_entry(&copier->room, record->kind == FILE_FOLDER ? 0 : record->size, err) &&
           placer_add(copier->placer, copier->cursor, record, err);
}

static struct dir *open_tree(const char *folder) {
    AUTO_DIR struct dir *dir = folder ? dir_open(folder) : NULL;
    return dir ? dir_open_child(dir, WORKSPACE_TREE) : NULL;
}

bool workspace_copy(struct workspace *workspace, const struct copy_spec *spec,
                    struct copy_result *out, struct error *err) {
    AUTO_DIR struct dir *top = open_tree(workspace->folder);
    AUTO_DIR struct dir *source_top = open_tree(spec->source);
    AUTO_DIR struct dir *donor_top = open_tree(spec->donor);
    if (!top || (spec->source_is_idle && !source_top) || (spec->donor && !donor_top))
        return error_system(err, "cannot open the workspace");
    AUTO(close_other) struct workspace *donor_workspace = NULL;
    if (spec->donor &&
        !workspace_open_to_read(spec->donor, workspace->server_id, &donor_workspace, err))
        return false;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    AUTO_CURSOR struct cursor *source = source_top ? cursor_new(source_top) : NULL;
    AUTO_CURSOR struct cursor *donor = donor_top ? cursor_new(donor_top) : NULL;
    AUTO_PLACER struct placer *placer = placer_new(workspace, top);
    struct copier copier = {
        workspace,
        spec,
        cursor,
        source,
        donor,
        donor_workspace,
        placer,
        .room = {workspace->folder, spec->limits, .placer = placer},
        .files = {{workspace->folder, .limits = spec->limits}, !spec->reflinks}};
    if (!take_catalog(&copier, err))
        return false;
    struct catalog *catalog = &workspace->catalog;
    /* A folder's record comes before those of all that is in it. */
    for (size_t i = 1; i < catalog->count; i++)
        if (catalog->records[i].kind != FILE_NONE &&
            !make_entry(&copier, &catalog->records[i], err))
            return false;
    if (!placer_wait(placer, err))
        return false;
    /* The first shared tree holds the files that later copies link. */
    for (size_t i = 1; workspace->is_shared && !spec->donor && i < catalog->count; i++)
        catalog->records[i].shared = catalog->records[i].kind == FILE_REGULAR;

    struct file_stamp base = {0};
    if (workspace->base >= 0 && !os_stat_fd(workspace->base, &base))
        return error_system(err, "cannot open the workspace");
    *out =
        (struct copy_result){base.size + catalog_sum(catalog).shared_disk_bytes, copier.is_partial};
    return workspace_end_change(workspace, err);
}

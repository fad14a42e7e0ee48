#include "transfer/workspace/extract.h"

#include "base/file.h"
#include "base/text.h"
#include "transfer/tree/content.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/fingerprint.h"
#include "transfer/workspace/omissions.h"
#include "transfer/workspace/workspace_internal.h"

enum { DEEPEST = 128 };

struct extractor {
    const struct extract_spec *spec;
    struct edits_writer *edits;
    struct omissions *omissions;
    uint64_t free_bytes;
    uint64_t bytes;
    uint64_t entries;
};

static bool omit(const struct extractor *extractor, const char *path, enum omit_reason reason) {
    omissions_add(extractor->omissions, path, strlen(path), reason);
    return true;
}

static bool add_file(struct extractor *extractor, const struct dir *parent, const char *path,
                     const struct file_stamp *stamp, struct error *err) {
    /* The host may have dropped or renewed the secret since a run's search found it. */
    const struct record *known =
        catalog_find(&extractor->spec->workspace->catalog, path, strlen(path));
    if ((known && known->withheld && known->omitted_for == OMIT_SECRET) ||
        string_list_has(extractor->spec->secret_paths, path))
        return omit(extractor, path, OMIT_SECRET);
    if (limit_exceeded(extractor->spec->limits->unpacked_bytes, extractor->bytes + stamp->size))
        return omit(extractor, path, OMIT_TOO_LARGE);
    if (extractor->bytes + stamp->size > extractor->free_bytes / 4)
        return omit(extractor, path, OMIT_NO_ROOM);
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    if (!content_open(parent, path_name(path), stamp->kind, stamp->size, &content))
        return omit(extractor, path, OMIT_UNREADABLE);
    struct file_version version = {.kind = stamp->kind, .executable = stamp_is_executable(stamp)};
    if (!edits_writer_store(extractor->edits, &content.reader, &version, err))
        return false;
    extractor->bytes += version.size;
    edits_writer_add(extractor->edits, path, &(struct file_version){0}, &version);
    return true;
}

static bool add(struct extractor *extractor, const struct dir *parent, const char *path,
                struct error *err) {
    struct file_stamp stamp;
    if (limit_exceeded(extractor->spec->limits->entries, ++extractor->entries))
        return error_set(err, ERROR_TOO_LARGE, "that is over %s files; ask for fewer at once",
                         amount_show(extractor->spec->limits->entries, UNIT_COUNT).text);
    if (entry_path_is_git(path))
        return omit(extractor, path, OMIT_GIT);
    if (entry_path_depth(path) > DEEPEST || strlen(path) > ENTRY_PATH_MOST)
        return omit(extractor, path, OMIT_TOO_DEEP);
    if (!dir_stat(parent, path_name(path), &stamp))
        return omit(extractor, path, OMIT_UNREADABLE);
    if (stamp.kind == FILE_SPECIAL)
        return omit(extractor, path, OMIT_SPECIAL);
    if (stamp.kind != FILE_FOLDER)
        return add_file(extractor, parent, path, &stamp, err);

    AUTO_DIR struct dir *folder = dir_open_child(parent, path_name(path));
    AUTO_STRINGS struct string_list names = {0};
    if (!folder || !folder_list_open(folder, &names))
        return omit(extractor, path, OMIT_UNREADABLE);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *inner = path_join(path, names.items[i]);
        if (!add(extractor, folder, inner, err))
            return false;
    }
    return true;
}

static bool is_covered_by_another(const struct string_list *paths, size_t index) {
    for (size_t i = 0; i < paths->count; i++)
        if (text_equal(paths->items[i], paths->items[index])
                ? i < index
                : entry_path_is_within(paths->items[index], paths->items[i]))
            return true;
    return false;
}

bool extract_files(const struct extract_spec *spec, const char *edits_path, struct error *err) {
    AUTO_DIR struct dir *top = NULL;
    AUTO(omissions_free) struct omissions omissions = {0};
    AUTO_EDITS_WRITER struct edits_writer *edits = NULL;
    if (!workspace_open_tree(spec->workspace, &top, err) ||
        !edits_writer_open(edits_path, &edits, err))
        return false;
    struct extractor extractor = {spec, edits, &omissions, .free_bytes = UINT64_MAX};
    if (!os_free_disk_bytes(spec->workspace->folder, &extractor.free_bytes))
        extractor.free_bytes = UINT64_MAX;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    for (size_t i = 0; i < spec->paths->count; i++) {
        const char *path = spec->paths->items[i];
        const struct dir *parent = cursor_parent(cursor, path);
        struct file_stamp stamp;
        if (!parent || !dir_stat(parent, path_name(path), &stamp))
            return error_set(err, ERROR_NOT_FOUND,
                             "the workspace has no %s; give a path in the project that passes "
                             "through no link",
                             path);
        if (!is_covered_by_another(spec->paths, i) && !add(&extractor, parent, path, err))
            return false;
    }
    omissions_write(&omissions, spec->limits, edits);
    return edits_writer_finish(edits, err);
}

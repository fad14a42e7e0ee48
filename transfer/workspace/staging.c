#include "transfer/workspace/staging.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/remove.h"
#include "transfer/workspace/placer.h"

#include <errno.h>

void staging_free(struct staging *staging) {
    string_list_free(&staging->removed);
    string_list_free(&staging->emptied);
    free(staging->added);
}

void staging_add(struct staging *staging, const struct catalog *catalog,
                 const struct record *record) {
    staging->added = memory_make_room(staging->added, staging->added_count,
                                      &staging->added_capacity, sizeof *staging->added);
    staging->added[staging->added_count++] = (size_t)(record - catalog->records);
}

void staging_delete(struct staging *staging, struct catalog *catalog, const char *path) {
    string_list_add(&staging->removed, path);
    catalog_drop(catalog, catalog_find(catalog, path, strlen(path)));
    for (size_t length = strlen(path); length-- > 0;) {
        if (path[length] != '/')
            continue;
        struct record *folder = catalog_find(catalog, path, length);
        if (!folder || catalog_has_children(catalog, folder))
            return;
        string_list_add(&staging->emptied, catalog_path(catalog, folder));
        catalog_drop(catalog, folder);
    }
}

static bool remove_paths(const struct staging *staging, struct cursor *cursor, struct error *err) {
    for (size_t i = 0; i < staging->removed.count; i++) {
        const char *path = staging->removed.items[i];
        const struct dir *parent = cursor_parent(cursor, path);
        /* A path that the upload itself added and then replaced was never made. */
        if (parent ? !remove_tree_at(parent, path_name(path)) : errno != ENOENT && errno != ENOTDIR)
            return error_system(err, "cannot delete \"%.300s\"", path);
    }
    for (size_t i = 0; i < staging->emptied.count; i++) {
        const struct dir *parent = cursor_parent(cursor, staging->emptied.items[i]);
        if (parent)
            dir_remove_child(parent, path_name(staging->emptied.items[i]));
    }
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

bool staging_apply(struct staging *staging, struct workspace *workspace, const struct dir *top,
                   struct error *err) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    AUTO_PLACER struct placer *placer = placer_new(workspace, top);
    if (!remove_paths(staging, cursor, err))
        return false;
    /* A folder's record comes before those of all that is in it. */
    if (staging->added_count > 0)
        qsort(staging->added, staging->added_count, sizeof *staging->added, compare_numbers);
    for (size_t i = 0; i < staging->added_count; i++) {
        const struct record *record = &workspace->catalog.records[staging->added[i]];
        bool is_due =
            record->kind != FILE_NONE && (i == 0 || staging->added[i] != staging->added[i - 1]);
        if (is_due && !placer_add(placer, cursor, record, err))
            return false;
    }
    return placer_wait(placer, err);
}

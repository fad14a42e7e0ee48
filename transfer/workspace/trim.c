/* Takes out of a kept workspace what a run filled the disk with. */
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/disk_floor.h"
#include "transfer/workspace/place.h"
#include "transfer/workspace/workspace_internal.h"

static uint64_t bytes_of(const struct record *record) {
    return record->kind == FILE_FOLDER ? 0 : (uint64_t)record->disk_kb * 1024;
}

/* The largest first, and a folder after all that is in it. */
static int compare_records(const void *a, const void *b) {
    const struct record *one = *(struct record *const *)a;
    const struct record *other = *(struct record *const *)b;
    if (bytes_of(one) != bytes_of(other))
        return bytes_of(one) > bytes_of(other) ? -1 : 1;
    return (one < other) - (one > other);
}

static bool is_unreturned_work(const struct workspace *workspace, const struct record *record) {
    return record->kind != FILE_NONE &&
           (record->diverged || (record->withheld && record->ctime_ns >= workspace->opened_at_ns));
}

/* A file that the peer has too gets the peer's bytes back. */
static bool take_out(struct workspace *workspace, struct cursor *cursor, struct record *record,
                     struct error *err) {
    AUTO_FREE char *path = text_copy(catalog_path(&workspace->catalog, record));
    const struct dir *parent = cursor_parent(cursor, path);
    if (!parent || !(record->kind == FILE_FOLDER ? dir_remove_child
                                                 : dir_remove_file)(parent, path_name(path)))
        return true;
    if (!record_has_bytes(record)) {
        catalog_drop(&workspace->catalog, record);
        return true;
    }
    struct placement file = {path,
                             workspace_bytes_of(workspace, record),
                             {.kind = record->kind, .mode = record->executable ? 0755 : 0644}};
    if (!place_file(cursor, &file, err))
        return false;
    record_set_stamp(record, &file.stamp);
    return true;
}

static bool is_too_much(const struct workspace *workspace, struct disk_amount taken,
                        uint64_t others_bytes, const struct limits *limits) {
    struct disk disk = os_disk(workspace->folder);
    struct disk_amount floor = disk_floor(&disk, FLOOR_NEW_WORK);
    /* A run that left little is not what keeps the disk below its floor. */
    return disk_is_hogged(&disk, taken) ||
           (disk.free.bytes < floor.bytes && taken.bytes > floor.bytes / 8) ||
           (disk.free.inodes < floor.inodes && taken.inodes > floor.inodes / 8) ||
           limit_exceeded(limits->disk_bytes, others_bytes + taken.bytes);
}

bool workspace_trim(struct workspace *workspace, const struct limits *limits, struct error *err) {
    AUTO_FREE struct record **found = NULL;
    size_t capacity = 0;
    size_t count = 0;
    struct disk_amount taken = {0};
    for (size_t i = 1; i < workspace->catalog.count; i++) {
        struct record *record = &workspace->catalog.records[i];
        if (!is_unreturned_work(workspace, record))
            continue;
        found = memory_make_room(found, count, &capacity, sizeof(struct record *));
        found[count++] = record;
        taken = (struct disk_amount){taken.bytes + bytes_of(record), count};
    }
    if (count == 0)
        return true;
    uint64_t others_bytes = catalog_sum(&workspace->catalog).disk_bytes - taken.bytes;
    if (!is_too_much(workspace, taken, others_bytes, limits))
        return true;

    AUTO_DIR struct dir *top = NULL;
    if (!workspace_open_tree(workspace, &top, err))
        return false;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    /* Of very many files all go: what is left of them would be of no use, and take the room. */
    struct disk disk = os_disk(workspace->folder);
    bool too_many = disk_is_hogged(&disk, (struct disk_amount){.inodes = count});
    qsort(found, count, sizeof(struct record *), compare_records);
    for (size_t i = 0;
         i < count && (too_many || is_too_much(workspace, taken, others_bytes, limits)); i++) {
        taken = (struct disk_amount){taken.bytes - bytes_of(found[i]), taken.inodes - 1};
        if (!take_out(workspace, cursor, found[i], err))
            return false;
    }
    return true;
}

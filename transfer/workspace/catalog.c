#include "transfer/workspace/catalog.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"

#include <xxhash.h>

_Static_assert(sizeof(struct record) == 64, "the index holds records as they are");

const char *catalog_path(const struct catalog *catalog, const struct record *record) {
    return catalog->paths.data + record->path_at;
}

/* The slot that has this path, or else the free one where it belongs. */
static uint32_t *find_slot(const struct catalog *catalog, const char *path, size_t length) {
    for (uint64_t at = XXH3_64bits_withSeed(path, length, catalog->seed);; at++) {
        uint32_t *slot = &catalog->slots[at & (catalog->slot_count - 1)];
        const char *other = catalog_path(catalog, &catalog->records[*slot]);
        if (*slot == 0 || (strncmp(other, path, length) == 0 && other[length] == '\0'))
            return slot;
    }
}

static void resize_slots(struct catalog *catalog, size_t slot_count) {
    free(catalog->slots);
    catalog->slots = memory_alloc(slot_count * sizeof *catalog->slots);
    catalog->slot_count = slot_count;
    for (uint32_t number = 1; number < catalog->count; number++) {
        const char *path = catalog_path(catalog, &catalog->records[number]);
        *find_slot(catalog, path, strlen(path)) = number;
    }
}

static uint32_t append(struct catalog *catalog, const char *path) {
    catalog->records = memory_make_room(catalog->records, catalog->count, &catalog->capacity,
                                        sizeof(struct record));
    catalog->records[catalog->count] = (struct record){.path_at = (uint32_t)catalog->paths.size};
    buffer_add(&catalog->paths, path, strlen(path) + 1);
    return (uint32_t)catalog->count++;
}

struct catalog catalog_new(void) {
    struct catalog catalog = {0};
    os_random(&catalog.seed, sizeof catalog.seed);
    append(&catalog, "");
    catalog.records[0].kind = FILE_FOLDER;
    resize_slots(&catalog, 64);
    return catalog;
}

void catalog_free(struct catalog *catalog) {
    free(catalog->records);
    free(catalog->slots);
    buffer_free(&catalog->paths);
    *catalog = (struct catalog){0};
}

struct record *catalog_find(const struct catalog *catalog, const char *path, size_t length) {
    if (length == 0)
        return &catalog->records[0];
    uint32_t number = *find_slot(catalog, path, length);
    struct record *record = &catalog->records[number];
    return number != 0 && record->kind != FILE_NONE ? record : NULL;
}

/* A dropped record keeps its place in the table and the tree, for when its path returns. */
static struct record *find_or_add(struct catalog *catalog, const char *path) {
    if (catalog->count * 2 > catalog->slot_count)
        resize_slots(catalog, catalog->slot_count * 2);
    uint32_t *slot = find_slot(catalog, path, strlen(path));
    if (*slot == 0) {
        size_t name_at = (size_t)(path_name(path) - path);
        uint32_t parent = name_at > 0 ? *find_slot(catalog, path, name_at - 1) : 0;
        uint32_t number = append(catalog, path);
        catalog->records[number].next_sibling = catalog->records[parent].first_child;
        catalog->records[parent].first_child = *slot = number;
    }
    return &catalog->records[*slot];
}

/* Gives `record` all of `content` but its place. */
static void assign(struct record *record, struct record content) {
    content.path_at = record->path_at;
    content.first_child = record->first_child;
    content.next_sibling = record->next_sibling;
    *record = content;
}

struct record *catalog_put(struct catalog *catalog, const char *path, enum file_kind kind) {
    struct record *record = find_or_add(catalog, path);
    catalog_drop(catalog, record);
    assign(record, (struct record){.kind = (uint8_t)kind});
    return record;
}

void catalog_drop(struct catalog *catalog, struct record *record) {
    if (record->kind == FILE_FOLDER)
        for (uint32_t at = record->first_child; at != 0; at = catalog->records[at].next_sibling)
            catalog_drop(catalog, &catalog->records[at]);
    record->kind = FILE_NONE;
}

void catalog_shrink(struct catalog *catalog) {
    struct catalog fresh = catalog_new();
    for (size_t i = 1; i < catalog->count; i++) {
        const struct record *record = &catalog->records[i];
        if (record->kind != FILE_NONE)
            assign(find_or_add(&fresh, catalog_path(catalog, record)), *record);
    }
    catalog_free(catalog);
    *catalog = fresh;
}

bool catalog_has_children(const struct catalog *catalog, const struct record *folder) {
    for (uint32_t at = folder->first_child; at != 0; at = catalog->records[at].next_sibling)
        if (catalog->records[at].kind != FILE_NONE)
            return true;
    return false;
}

struct catalog_totals catalog_sum(const struct catalog *catalog) {
    struct catalog_totals totals = {0};
    for (size_t i = 1; i < catalog->count; i++) {
        const struct record *record = &catalog->records[i];
        if (record->kind == FILE_NONE) {
            totals.dropped++;
            continue;
        }
        totals.entries += !record->withheld;
        totals.bytes += record_has_bytes(record) ? record->size : 0;
        totals.disk_bytes += (uint64_t)(record->kind == FILE_FOLDER ? 4 : record->disk_kb) * 1024;
        totals.base_bytes += record->in_base ? record->size : 0;
        totals.shared_disk_bytes += record->shared ? (uint64_t)record->disk_kb * 1024 : 0;
    }
    return totals;
}

bool record_has_bytes(const struct record *record) {
    return !record->withheld && (record->kind == FILE_REGULAR || record->kind == FILE_LINK);
}

void record_set_stamp(struct record *record, const struct file_stamp *stamp) {
    record->shared = record->shared && record->inode == stamp->inode;
    record->inode = stamp->inode;
    record->mtime_ns = stamp->mtime_ns;
    record->ctime_ns = stamp->ctime_ns;
    record->mode = (uint16_t)stamp->mode;
    record->disk_kb = (uint32_t)SMALLER(stamp->disk_bytes / 1024, UINT32_MAX);
}

bool record_has_stamp(const struct record *record, const struct file_stamp *stamp) {
    return record->ctime_ns == stamp->ctime_ns && record->mtime_ns == stamp->mtime_ns &&
           record->inode == stamp->inode && record->mode == stamp->mode &&
           record->kind == stamp->kind && (record->size == stamp->size || stamp->kind == FILE_LINK);
}

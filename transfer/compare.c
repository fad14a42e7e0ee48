#include "transfer/compare.h"

static bool same_streams(const struct reader *a, const struct reader *b) {
    char blocks[2][32 * 1024];
    size_t got[2] = {0};
    struct error unreadable;
    do {
        if (!reader_fill(a, blocks[0], sizeof blocks[0], &got[0], &unreadable) ||
            !reader_fill(b, blocks[1], sizeof blocks[1], &got[1], &unreadable) ||
            got[0] != got[1] || memcmp(blocks[0], blocks[1], got[0]) != 0)
            return false;
    } while (got[0] == sizeof blocks[0]);
    return true;
}

bool compare_bytes(const struct workspace *workspace, const struct record *record,
                   const struct walk_entry *entry) {
    if (entry->stamp.kind != record->kind)
        return false;
    struct slice packed = workspace_bytes_of(workspace, record);
    struct reader before = slice_reader(&packed);
    if (record->kind == FILE_LINK) {
        AUTO_FREE char *target = dir_read_link(entry->parent, entry->name);
        struct span text = {target, target ? strlen(target) : 0};
        struct reader now = reader_from_span(&text);
        return same_streams(&before, &now);
    }
    if (entry->stamp.size != record->size)
        return false;
    AUTO_CLOSE int fd = dir_open_file(entry->parent, entry->name);
    struct slice file = {fd, 0, record->size};
    struct reader now = slice_reader(&file);
    return fd >= 0 && same_streams(&before, &now);
}

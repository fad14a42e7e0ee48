#include "transfer/workspace/compare.h"

#include "transfer/tree/content.h"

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
    if (entry->stamp.kind != record->kind ||
        (record->kind != FILE_LINK && entry->stamp.size != record->size))
        return false;
    struct slice packed = workspace_bytes_of(workspace, record);
    struct reader before = slice_reader(&packed);
    AUTO_CONTENT struct content now = CONTENT_CLOSED;
    return content_open(entry->parent, entry->name, record->kind, record->size, &now) &&
           same_streams(&before, &now.reader);
}

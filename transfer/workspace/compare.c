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

bool compare_slice(struct slice bytes, enum file_kind kind, const struct walk_entry *entry) {
    if (entry->stamp.kind != kind || (kind != FILE_LINK && entry->stamp.size != bytes.size))
        return false;
    struct reader before = slice_reader(&bytes);
    AUTO_CONTENT struct content now = CONTENT_CLOSED;
    return content_open(entry->parent, entry->name, kind, bytes.size, &now) &&
           same_streams(&before, &now.reader);
}

bool compare_bytes(const struct workspace *workspace, const struct record *record,
                   const struct walk_entry *entry) {
    return compare_slice(workspace_bytes_of(workspace, record), record->kind, entry);
}

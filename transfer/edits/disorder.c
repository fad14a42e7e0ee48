#include "transfer/edits/patch_internal.h"

#include "base/memory.h"

#include <xxhash.h>

/* Up to here, finding the shortest diff takes about a tenth of a second. */
enum { MOST_MOVED_LINES = 30000 };

/* One bit for each hash. A file has at most 250,000 lines, so few are mistaken for another. */
enum { SET_BITS = 1 << 23 };

static bool set_has(const uint8_t *set, uint64_t hash) {
    return set[hash % SET_BITS / 8] >> hash % 8 & 1;
}

/* Adds each line to `set`, and counts those that were new to it. With `shared`, it takes only the
 * lines that are in that, and each together with the one before it. */
static size_t add_lines(uint8_t *set, const struct buffer *text, const uint8_t *shared) {
    size_t added = 0;
    uint64_t previous = 0;
    for (size_t at = 0, length = 0; at < text->size; at += length + 1) {
        length = strcspn(text->data + at, "\n");
        uint64_t line = XXH3_64bits(text->data + at, length);
        if (shared && !set_has(shared, line))
            continue;
        uint64_t hash = shared ? line + 3 * previous : line;
        added += !set_has(set, hash);
        set[hash % SET_BITS / 8] |= (uint8_t)(1 << hash % 8);
        previous = line;
    }
    return added;
}

bool patch_is_shuffled(const struct buffer *before, const struct buffer *after) {
    if (SMALLER(before->size, after->size) < 2 * MOST_MOVED_LINES)
        return false;
    AUTO_FREE uint8_t *old_lines = memory_alloc(SET_BITS / 8);
    AUTO_FREE uint8_t *new_lines = memory_alloc(SET_BITS / 8);
    AUTO_FREE uint8_t *pairs = memory_alloc(SET_BITS / 8);
    add_lines(old_lines, before, NULL);
    add_lines(new_lines, after, NULL);
    add_lines(pairs, before, new_lines);
    return add_lines(pairs, after, old_lines) > MOST_MOVED_LINES;
}

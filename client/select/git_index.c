#include "client/select/git_index.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>

enum { STAT_BYTES = 40, MORE_FLAGS = 0x4000, PATH_MOST = 4096, WORD_BITS = 64 };

static bool skip(struct span *bytes, uint64_t size) {
    if (size > bytes->size)
        return false;
    bytes->data += size;
    bytes->size -= (size_t)size;
    return true;
}

static bool take_number(struct span *bytes, size_t size, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < size && i < bytes->size; i++)
        *out = *out << 8 | (uint8_t)bytes->data[i];
    return skip(bytes, size);
}

/* Version 4 gives a path as how much to drop from the last one, and then what to add. */
static bool take_drop_count(struct span *bytes, uint64_t *out) {
    uint64_t byte = 0x80;
    for (*out = 0; *out < PATH_MOST && take_number(bytes, 1, &byte); *out = (*out + 1) << 7) {
        *out |= byte & 0x7F;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_entry(struct span *bytes, uint64_t version, size_t hash_size,
                       struct buffer *path) {
    const char *start = bytes->data;
    uint64_t flags = 0;
    uint64_t dropped = path->size;
    if (!skip(bytes, STAT_BYTES + hash_size) || !take_number(bytes, 2, &flags) ||
        !skip(bytes, flags & MORE_FLAGS ? 2 : 0) ||
        (version == 4 && !take_drop_count(bytes, &dropped)) || dropped > path->size)
        return false;
    const char *end = memchr(bytes->data, '\0', bytes->size);
    if (!end)
        return false;
    size_t length = (size_t)(end - bytes->data);
    buffer_reserve(path, length);
    buffer_resize(path, path->size - (size_t)dropped);
    buffer_add(path, bytes->data, length);
    size_t padding = version == 4 ? 1 : 8 - (size_t)(end - start) % 8;
    return path->size <= PATH_MOST && skip(bytes, length + padding);
}

static bool take_extensions(struct span *bytes, size_t hash_size, struct git_index *out) {
    static const char no_hash[32];
    while (bytes->size > hash_size) {
        const char *name = bytes->data;
        uint64_t size = 0;
        if (!skip(bytes, 4) || !take_number(bytes, 4, &size))
            return false;
        struct span body = {bytes->data, (size_t)size};
        if (!skip(bytes, size))
            return false;
        if (memcmp(name, "link", 4) == 0 && size >= hash_size && !out->shared &&
            memcmp(body.data, no_hash, hash_size) != 0) {
            out->shared = hex_encode(body.data, hash_size);
            out->deletions = (struct span){body.data + hash_size, body.size - hash_size};
        }
    }
    return bytes->size == hash_size;
}

static void add_name(struct git_index *index, const char *path) {
    buffer_add(&index->names, path, strlen(path) + 1);
}

static void list_names(struct git_index *index) {
    index->paths.count = 0;
    for (size_t at = 0; at < index->names.size; at += strlen(index->names.data + at) + 1)
        string_list_adopt(&index->paths, index->names.data + at);
}

bool git_index_parse(struct span bytes, size_t hash_size, struct git_index *out) {
    uint64_t version = 0;
    uint64_t count = 0;
    if (bytes.size < 4 || memcmp(bytes.data, "DIRC", 4) != 0 || !skip(&bytes, 4) ||
        !take_number(&bytes, 4, &version) || !take_number(&bytes, 4, &count) || version < 2 ||
        version > 4)
        return false;
    AUTO_BUFFER struct buffer path = {0};
    for (uint64_t i = 0; i < count; i++) {
        if (!take_entry(&bytes, version, hash_size, &path))
            return false;
        /* A split index gives no path to an entry that stands in for a shared one. */
        if (path.size > 0)
            add_name(out, path.data);
    }
    list_names(out);
    return take_extensions(&bytes, hash_size, out);
}

static void mark_word(uint64_t word, bool *marks, size_t count, uint64_t *at) {
    for (unsigned bit = 0; bit < WORD_BITS && *at < count; bit++)
        marks[(*at)++] = word >> bit & 1;
}

/* An EWAH bitmap: a word that gives a run of equal words and a count of plain ones, those plain
 * words, and so on. */
static bool read_bitmap(struct span bytes, bool *marks, size_t count) {
    uint64_t words = 0;
    if (!skip(&bytes, 4) || !take_number(&bytes, 4, &words))
        return false;
    for (uint64_t i = 0, at = 0, plain_left = 0, word = 0; i < words; i++) {
        if (!take_number(&bytes, 8, &word))
            return false;
        if (plain_left > 0) {
            plain_left--;
            mark_word(word, marks, count, &at);
            continue;
        }
        for (uint64_t run = word >> 1 & UINT32_MAX; run > 0 && at < count; run--)
            mark_word(word & 1 ? UINT64_MAX : 0, marks, count, &at);
        plain_left = word >> 33;
    }
    return true;
}

bool git_index_join(struct git_index *index, const struct git_index *shared) {
    AUTO_FREE bool *deleted = memory_alloc(shared->paths.count + 1);
    if (index->deletions.size > 0 && !read_bitmap(index->deletions, deleted, shared->paths.count))
        return false;
    for (size_t i = 0; i < shared->paths.count; i++)
        if (!deleted[i])
            add_name(index, shared->paths.items[i]);
    list_names(index);
    string_list_sort(&index->paths);
    return true;
}

void git_index_release(struct git_index *index) {
    free(index->paths.items);
    buffer_free(&index->names);
    free(index->shared);
    *index = (struct git_index){0};
}

static const char *first_from(const struct string_list *paths, const char *wanted) {
    size_t low = 0;
    for (size_t high = paths->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(paths->items[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < paths->count ? paths->items[low] : NULL;
}

bool git_index_tracks(const struct git_index *index, const char *path, bool is_folder) {
    if (text_equal(first_from(&index->paths, path), path))
        return true;
    AUTO_FREE char *below = is_folder ? text_format("%s/", path) : NULL;
    return below && text_starts_with(first_from(&index->paths, below), below);
}

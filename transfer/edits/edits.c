#include "transfer/edits/edits_internal.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/edits/hashing.h"
#include "transfer/tree/entry_path.h"

#include <errno.h>

const struct binary_format edits_format = {"GR-EDITS", 1, "the edits file", ERROR_CORRUPT_STATE};

const struct edits edits_none = {.fd = -1};

struct table {
    struct span left;
    /* Where the versions' bytes end. */
    uint64_t offset;
    /* What follows `left` in a file, and the memory that it is read into. */
    struct slice unread;
    struct buffer block;
};

static uint64_t bytes_left(const struct table *table) {
    return table->left.size + table->unread.size;
}

static bool read_block(struct table *table) {
    struct slice next = table->unread;
    struct error reads_as_damage;
    next.size = SMALLER(next.size, EDITS_BLOCK_BYTES);
    table->unread.offset += next.size;
    table->unread.size -= next.size;
    if (table->block.size > 0)
        buffer_drop_front(&table->block, table->block.size - table->left.size);
    bool loaded = slice_load(next, &table->block, &reads_as_damage);
    table->left = (struct span){table->block.data, table->block.size};
    return loaded;
}

/* Valid until the next call. */
static const char *take(struct table *table, size_t size) {
    if (size > bytes_left(table) || (size > table->left.size && !read_block(table)))
        return NULL;
    table->left.size -= size;
    table->left.data += size;
    return table->left.data - size;
}

static bool take_text(struct table *table, char **out) {
    const char *prefix = take(table, EDITS_LENGTH_BYTES);
    size_t length = prefix ? (size_t)binary_number(prefix, EDITS_LENGTH_BYTES) : 0;
    const char *text = length > 0 ? take(table, length) : NULL;
    if (!text || memchr(text, '\0', length))
        return false;
    *out = text_copy_part(text, length);
    return true;
}

static bool take_version(struct table *table, struct file_version *version) {
    const char *bytes = take(table, EDITS_VERSION_BYTES);
    if (!bytes || (unsigned char)bytes[0] > VERSION_LINK)
        return false;
    if (bytes[0] == VERSION_NONE)
        return true;
    version->kind = bytes[0] == VERSION_LINK ? FILE_LINK : FILE_REGULAR;
    version->executable = bytes[0] == VERSION_EXECUTABLE;
    version->size = binary_number(bytes + 1, 8);
    version->offset = binary_number(bytes + 9, 8);
    memcpy(version->hash, bytes + 17, EDIT_HASH_BYTES);
    return version->offset <= table->offset && version->size <= table->offset - version->offset &&
           (version->kind != FILE_LINK || (version->size > 0 && version->size <= ENTRY_PATH_MOST));
}

static bool take_changes(struct table *table, uint64_t count, struct edits *edits) {
    if (count > bytes_left(table) / (2 * EDITS_VERSION_BYTES))
        return false;
    edits->changes = memory_alloc((size_t)(count + 1) * sizeof *edits->changes);
    while (edits->change_count < count) {
        struct edit *edit = &edits->changes[edits->change_count++];
        if (!take_text(table, &edit->path) || !take_version(table, &edit->before) ||
            !take_version(table, &edit->after) ||
            (edit->before.kind == FILE_NONE && edit->after.kind == FILE_NONE) ||
            (edit != edits->changes && strcmp(edit[-1].path, edit->path) >= 0))
            return false;
    }
    return true;
}

static bool take_omissions(struct table *table, uint64_t count, struct edits *edits) {
    if (count > bytes_left(table) / (2 * (EDITS_LENGTH_BYTES + 1)))
        return false;
    edits->omitted = memory_alloc((size_t)(count + 1) * sizeof *edits->omitted);
    while (edits->omitted_count < count) {
        struct omission *omission = &edits->omitted[edits->omitted_count++];
        if (!take_text(table, &omission->path) || !take_text(table, &omission->reason))
            return false;
    }
    return true;
}

bool edits_damaged(struct error *err) {
    return error_set(err, ERROR_CORRUPT_STATE, "the edits file is damaged or cut short");
}

static bool take_all(struct table *table, const char *counts, struct edits *edits,
                     struct error *err) {
    bool taken = take_changes(table, binary_number(counts, 4), edits) &&
                 take_omissions(table, binary_number(counts + 4, 4), edits) &&
                 bytes_left(table) == 0;
    buffer_free(&table->block);
    return taken || edits_damaged(err);
}

bool edits_table_read(struct span bytes, const char counts[EDITS_COUNTS_BYTES], uint64_t bytes_end,
                      struct edits *edits, struct error *err) {
    return take_all(&(struct table){.left = bytes, .offset = bytes_end}, counts, edits, err);
}

static bool load(struct edits *edits, const char *path, struct error *err) {
    char head[EDITS_HEAD_BYTES] = {0};
    size_t got = 0;
    struct file_stamp stamp;
    if (!os_stat_fd(edits->fd, &stamp) || !os_read_at(edits->fd, head, sizeof head, 0, &got))
        return error_system(err, "cannot read %s", path);
    if (!binary_check_mark(head, got, &edits_format, err))
        return false;

    const char *fields = head + BINARY_MARK_BYTES;
    uint64_t offset = binary_number(fields + EDITS_COUNTS_BYTES, 8);
    if (offset < sizeof head || offset > stamp.size || stamp.size - offset > EDITS_TABLE_MOST)
        return edits_damaged(err);
    struct table table = {.offset = offset, .unread = {edits->fd, offset, stamp.size - offset}};
    return take_all(&table, fields, edits, err);
}

bool edits_open(const char *path, struct edits **out, struct error *err) {
    AUTO_EDITS struct edits *edits = memory_alloc(sizeof *edits);
    edits->fd = os_open(path, OPEN_READ);
    if (edits->fd < 0 && errno == ENOENT)
        return error_set(err, ERROR_NOT_FOUND, "%s does not exist", path);
    if (edits->fd < 0)
        return error_system(err, "cannot open %s", path);
    if (!load(edits, path, err))
        return false;
    *out = STEAL(edits);
    return true;
}

void edits_clear(struct edits *edits) {
    for (size_t i = 0; i < edits->change_count; i++)
        free(edits->changes[i].path);
    for (size_t i = 0; i < edits->omitted_count; i++) {
        free(edits->omitted[i].path);
        free(edits->omitted[i].reason);
    }
    free(edits->changes);
    free(edits->omitted);
    cleanup_close(&edits->fd);
}

void edits_release(struct edits **owner) {
    AUTO_FREE struct edits *edits = STEAL(*owner);
    if (edits)
        edits_clear(edits);
}

static int compare_edit(const void *path, const void *edit) {
    return strcmp(path, ((const struct edit *)edit)->path);
}

const struct edit *edits_lookup(const struct edits *edits, const char *path) {
    if (!edits || edits->change_count == 0)
        return NULL;
    return bsearch(path, edits->changes, edits->change_count, sizeof(struct edit), compare_edit);
}

static size_t count_before(const struct edits *edits, const char *path) {
    size_t low = 0;
    for (size_t high = edits->change_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(edits->changes[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct edit_range edits_below(const struct edits *edits, const char *folder) {
    AUTO_FREE char *first = text_format("%s/", folder);
    AUTO_FREE char *end = text_format("%s%c", folder, '/' + 1);
    return (struct edit_range){count_before(edits, first), count_before(edits, end)};
}

bool edits_put_file_above(const struct edits *edits, const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *above = text_copy_part(path, (size_t)(slash - path));
        const struct edit *edit = edits_lookup(edits, above);
        if (edit && edit->after.kind != FILE_NONE)
            return true;
    }
    return false;
}

const char *edit_change_name(const struct edit *edit) {
    return edit->before.kind == FILE_NONE  ? "added"
           : edit->after.kind == FILE_NONE ? "deleted"
                                           : "modified";
}

struct slice edits_version_slice(const struct edits *edits, const struct file_version *version) {
    return (struct slice){edits->fd, version->offset, version->size};
}

bool edits_copy_version(const struct edits *edits, const struct file_version *version,
                        const struct writer *to, struct error *err) {
    if (version->kind == FILE_NONE)
        return true;
    struct slice slice = edits_version_slice(edits, version);
    struct reader stored = slice_reader(&slice);
    struct hashing hashing;
    struct reader hashed = hashing_start(&hashing, &stored);
    if (!stream_copy(&hashed, to, err))
        return false;
    uint8_t hash[EDIT_HASH_BYTES];
    hashing_finish(&hashing, hash);
    return (slice.size == 0 && memcmp(hash, version->hash, sizeof hash) == 0) || edits_damaged(err);
}

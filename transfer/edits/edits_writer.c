#include "transfer/edits/edits_writer.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "transfer/appender.h"
#include "transfer/edits/edits_internal.h"
#include "transfer/edits/hashing.h"

struct edits_writer {
    char *path;
    /* NULL once it has become the file. */
    char *draft;
    struct appender file;
    struct edits edits;
    size_t change_capacity;
    size_t omitted_capacity;
};

bool edits_writer_open(const char *path, struct edits_writer **out, struct error *err) {
    AUTO_FREE char *unique = random_hex(4);
    AUTO_FREE char *draft = text_format("%s.%s.tmp", path, unique);
    int fd = os_open(draft, OPEN_TRUNCATE);
    if (fd < 0)
        return error_system(err, "cannot write %s", path);
    *out = memory_alloc(sizeof **out);
    **out = (struct edits_writer){.path = text_copy(path),
                                  .draft = STEAL(draft),
                                  .file = {.fd = fd, .written = EDITS_HEAD_BYTES},
                                  .edits = {.fd = fd}};
    return true;
}

void edits_writer_release(struct edits_writer **owner) {
    AUTO_FREE struct edits_writer *writer = STEAL(*owner);
    if (!writer)
        return;
    edits_clear(&writer->edits);
    appender_free(&writer->file);
    if (writer->draft)
        os_remove_file(writer->draft);
    free(writer->draft);
    free(writer->path);
}

bool edits_writer_store(struct edits_writer *writer, const struct reader *bytes,
                        struct file_version *version, struct error *err) {
    struct hashing hashing;
    struct reader hashed = hashing_start(&hashing, bytes);
    struct slice stored;
    if (!appender_add(&writer->file, &hashed, UINT64_MAX, &stored, err))
        return false;
    version->offset = stored.offset;
    version->size = stored.size;
    hashing_finish(&hashing, version->hash);
    return true;
}

bool edits_writer_slice(struct edits_writer *writer, const struct file_version *version,
                        struct slice *out, struct error *err) {
    *out = edits_version_slice(&writer->edits, version);
    return out->offset + out->size <= writer->file.written || appender_flush(&writer->file, err);
}

void edits_writer_reserve(struct edits_writer *writer, size_t count) {
    struct edits *edits = &writer->edits;
    writer->change_capacity = edits->change_count + count + 1;
    edits->changes = memory_resize(edits->changes, writer->change_capacity, sizeof *edits->changes);
}

void edits_writer_add(struct edits_writer *writer, const char *path,
                      const struct file_version *before, const struct file_version *after) {
    struct edits *edits = &writer->edits;
    edits->changes = memory_make_room(edits->changes, edits->change_count, &writer->change_capacity,
                                      sizeof *edits->changes);
    edits->changes[edits->change_count++] = (struct edit){text_copy(path), *before, *after};
}

void edits_writer_omit(struct edits_writer *writer, const char *path, const char *reason) {
    struct edits *edits = &writer->edits;
    edits->omitted = memory_make_room(edits->omitted, edits->omitted_count,
                                      &writer->omitted_capacity, sizeof *edits->omitted);
    edits->omitted[edits->omitted_count++] = (struct omission){text_copy(path), text_copy(reason)};
}

/* An edit and an omission both start with their path. */
static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_text(struct buffer *out, const char *text) {
    size_t length = SMALLER(strlen(text), UINT16_MAX);
    binary_add(out, length, EDITS_LENGTH_BYTES);
    buffer_add(out, text, length);
}

static void add_version(struct buffer *out, const struct file_version *version) {
    enum version_type type = version->kind == FILE_NONE   ? VERSION_NONE
                             : version->kind == FILE_LINK ? VERSION_LINK
                             : version->executable        ? VERSION_EXECUTABLE
                                                          : VERSION_FILE;
    binary_add(out, type, 1);
    binary_add(out, version->size, 8);
    binary_add(out, version->offset, 8);
    buffer_add(out, version->hash, EDIT_HASH_BYTES);
}

void edits_add_counts(const struct edits *edits, struct buffer *out) {
    binary_add(out, edits->change_count, 4);
    binary_add(out, edits->omitted_count, 4);
}

static void add_change(struct buffer *out, const struct edit *edit) {
    add_text(out, edit->path);
    add_version(out, &edit->before);
    add_version(out, &edit->after);
}

static void add_omissions(const struct edits *edits, struct buffer *out) {
    for (size_t i = 0; i < edits->omitted_count; i++) {
        add_text(out, edits->omitted[i].path);
        add_text(out, edits->omitted[i].reason);
    }
}

void edits_add_table(const struct edits *edits, struct buffer *out) {
    for (size_t i = 0; i < edits->change_count; i++)
        add_change(out, &edits->changes[i]);
    add_omissions(edits, out);
}

bool edits_writer_finish_with(struct edits_writer *writer, const struct edits *table,
                              struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    binary_add_mark(&head, &edits_format);
    edits_add_counts(table, &head);
    binary_add(&head, appender_end(&writer->file), 8);
    for (size_t i = 0; i < table->change_count; i++) {
        add_change(&writer->file.pending, &table->changes[i]);
        if (writer->file.pending.size > EDITS_BLOCK_BYTES && !appender_flush(&writer->file, err))
            return false;
    }
    add_omissions(table, &writer->file.pending);
    if (!appender_flush(&writer->file, err))
        return false;
    if (!os_write_at(writer->edits.fd, head.data, head.size, 0) ||
        close(steal_fd(&writer->edits.fd)) != 0 || !os_rename(writer->draft, writer->path))
        return error_system(err, "cannot write %s", writer->path);
    free(STEAL(writer->draft));
    return true;
}

bool edits_writer_finish(struct edits_writer *writer, struct error *err) {
    struct edits *edits = &writer->edits;
    if (edits->change_count > 1)
        qsort(edits->changes, edits->change_count, sizeof *edits->changes, compare_paths);
    if (edits->omitted_count > 1)
        qsort(edits->omitted, edits->omitted_count, sizeof *edits->omitted, compare_paths);
    return edits_writer_finish_with(writer, edits, err);
}

#include "transfer/archive/delta.h"

#include "base/text.h"
#include "transfer/binary.h"
#include "transfer/tree/entry_path.h"

static const struct binary_format plain = {"GR-DELTA", 1, "the delta", ERROR_BAD_REQUEST};
static const struct binary_format compact = {"GR-RSYNC", 1, "the delta", ERROR_BAD_REQUEST};

enum { LENGTH_BYTES = 2, DIFFERS = 1, EXECUTABLE = 2 };

static bool add_path(struct buffer *head, const char *path, struct error *err) {
    binary_add(head, strlen(path), LENGTH_BYTES);
    buffer_add_text(head, path);
    return entry_path_check(path, "linux", err);
}

static bool finish_head(struct buffer *head, const struct string_list *deletions,
                        const struct writer *to, struct error *err) {
    for (size_t i = 0; i < deletions->count; i++)
        if (!add_path(head, deletions->items[i], err))
            return false;
    binary_add(head, 0, LENGTH_BYTES);
    return writer_write(to, head->data, head->size, err);
}

bool delta_write_head(const struct string_list *deletions, const struct writer *to,
                      struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    binary_add_mark(&head, &plain);
    return finish_head(&head, deletions, to, err);
}

bool delta_write_compact_mark(const struct writer *to, struct error *err) {
    AUTO_BUFFER struct buffer mark = {0};
    binary_add_mark(&mark, &compact);
    return writer_write(to, mark.data, mark.size, err);
}

bool delta_write_compact_head(const struct rebuild *rebuilds, size_t count,
                              const struct string_list *deletions, const struct writer *to,
                              struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    for (const struct rebuild *file = rebuilds; file < rebuilds + count; file++) {
        if (!add_path(&head, file->path, err) || !add_path(&head, file->source, err))
            return false;
        binary_add(&head, (file->differs ? DIFFERS : 0) | (file->executable ? EXECUTABLE : 0), 1);
        binary_add(&head, file->size, sizeof file->size);
        buffer_add(&head, file->fingerprint.bytes, sizeof file->fingerprint.bytes);
    }
    binary_add(&head, 0, LENGTH_BYTES);
    return finish_head(&head, deletions, to, err);
}

/* *out stays NULL at the end of a list. */
static bool read_path(const struct reader *from, char **out, struct error *err) {
    uint64_t length = 0;
    char bytes[UINT16_MAX];
    if (!binary_read_number(from, LENGTH_BYTES, &length, err) ||
        !binary_read(from, bytes, (size_t)length, err))
        return false;
    if (memchr(bytes, '\0', (size_t)length))
        return error_set(err, ERROR_UNSAFE_PATH, "a path in the delta holds a NUL byte");
    *out = length > 0 ? text_copy_part(bytes, (size_t)length) : NULL;
    return !*out || entry_path_check(*out, "linux", err);
}

static bool read_rebuilds(const struct reader *from, const struct delta_visitor *visitor,
                          struct error *err) {
    for (;;) {
        AUTO_FREE char *path = NULL;
        AUTO_FREE char *source = NULL;
        struct rebuild file = {0};
        uint64_t flags = 0;
        if (!read_path(from, &path, err))
            return false;
        if (!path)
            return true;
        if (!read_path(from, &source, err) || !binary_read_number(from, 1, &flags, err) ||
            !binary_read_number(from, sizeof file.size, &file.size, err) ||
            !binary_read(from, file.fingerprint.bytes, sizeof file.fingerprint.bytes, err))
            return false;
        file.path = path;
        file.source = source ? source : path;
        file.differs = flags & DIFFERS;
        file.executable = flags & EXECUTABLE;
        if (!visitor->rebuild(visitor->context, &file, err))
            return false;
    }
}

static bool read_deletions(const struct reader *from, const struct delta_visitor *visitor,
                           struct error *err) {
    for (;;) {
        AUTO_FREE char *path = NULL;
        if (!read_path(from, &path, err))
            return false;
        if (!path)
            return true;
        if (!visitor->remove(visitor->context, path, err))
            return false;
    }
}

bool delta_read_head(const struct reader *from, const struct delta_visitor *visitor,
                     struct delta_body *body, struct error *err) {
    char mark[BINARY_MARK_BYTES] = {0};
    size_t got = 0;
    if (!reader_fill(from, mark, sizeof mark, &got, err))
        return false;
    bool is_compact = memcmp(mark, compact.magic, BINARY_MAGIC_BYTES) == 0;
    if (!binary_check_mark(mark, got, is_compact ? &compact : &plain, err))
        return false;
    body->decoder = is_compact ? decoder_new(&codec_zstd, from) : NULL;
    body->reader = is_compact ? decoder_reader(body->decoder) : *from;
    return (!is_compact || read_rebuilds(&body->reader, visitor, err)) &&
           read_deletions(&body->reader, visitor, err);
}

void delta_body_free(struct delta_body *body) {
    decoder_release(&body->decoder);
}

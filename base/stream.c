#include "base/stream.h"

#include "base/memory.h"
#include "base/os/file.h"

static bool read_span(void *context, void *bytes, size_t capacity, size_t *got, struct error *err) {
    (void)err;
    struct span *span = context;
    *got = SMALLER(capacity, span->size);
    if (*got > 0) {
        memcpy(bytes, span->data, *got);
        span->data += *got;
        span->size -= *got;
    }
    return true;
}

static bool write_fd(void *fd, const void *bytes, size_t size, struct error *err) {
    return os_write(*(int *)fd, bytes, size) || error_system(err, "cannot write");
}

static bool write_buffer(void *buffer, const void *bytes, size_t size, struct error *err) {
    (void)err;
    buffer_add(buffer, bytes, size);
    return true;
}

static bool read_bounded(void *context, void *bytes, size_t capacity, size_t *got,
                         struct error *err) {
    struct bounded *bounded = context;
    *got = 0;
    if (bounded->left > 0 &&
        !reader_read(bounded->from, bytes, (size_t)SMALLER(capacity, bounded->left), got, err))
        return false;
    bounded->left -= *got;
    return true;
}

struct reader reader_from_bounded(struct bounded *bounded) {
    return (struct reader){read_bounded, bounded};
}

struct reader reader_from_span(struct span *span) {
    return (struct reader){read_span, span};
}

struct writer writer_to_fd(int *fd) {
    return (struct writer){write_fd, fd};
}

struct writer writer_to_buffer(struct buffer *buffer) {
    return (struct writer){write_buffer, buffer};
}

static bool drop_bytes(void *context, const void *bytes, size_t size, struct error *err) {
    (void)context, (void)bytes, (void)size, (void)err;
    return true;
}

struct writer writer_to_nowhere(void) {
    return (struct writer){.write = drop_bytes};
}

bool reader_read(const struct reader *reader, void *bytes, size_t capacity, size_t *got,
                 struct error *err) {
    return reader->read(reader->context, bytes, capacity, got, err);
}

bool reader_fill(const struct reader *reader, void *bytes, size_t capacity, size_t *got,
                 struct error *err) {
    *got = 0;
    for (size_t more = 1; more > 0 && *got < capacity; *got += more)
        if (!reader_read(reader, (char *)bytes + *got, capacity - *got, &more, err))
            return false;
    return true;
}

bool writer_write(const struct writer *writer, const void *bytes, size_t size, struct error *err) {
    return size == 0 || writer->write(writer->context, bytes, size, err);
}

bool stream_copy(const struct reader *from, const struct writer *to, struct error *err) {
    char block[64 * 1024];
    for (size_t got = 1; got > 0;)
        if (!reader_read(from, block, sizeof block, &got, err) ||
            !writer_write(to, block, got, err))
            return false;
    return true;
}

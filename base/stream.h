/* base/stream.h: where bytes come from and go to, without saying whether file, socket or memory. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

struct reader {
    /* Waits for at least one byte; *got is 0 only at the end. */
    bool (*read)(void *context, void *bytes, size_t capacity, size_t *got, struct error *err);
    void *context;
};

struct writer {
    /* Takes all the bytes, or fails. */
    bool (*write)(void *context, const void *bytes, size_t size, struct error *err);
    void *context;
};

/* What is left to read of a block of memory. */
struct span {
    const char *data;
    size_t size;
};

/* The start of a longer stream. */
struct bounded {
    const struct reader *from;
    uint64_t left;
};

/* Each borrows its argument. */
struct reader reader_from_span(struct span *span);
struct reader reader_from_bounded(struct bounded *bounded);
struct writer writer_to_fd(int *fd);
struct writer writer_to_buffer(struct buffer *buffer);
/* Drops what it is given. */
struct writer writer_to_nowhere(void);

MUST_CHECK bool reader_read(const struct reader *reader, void *bytes, size_t capacity, size_t *got,
                            struct error *err);
/* Stops short of `capacity` only at the end. */
MUST_CHECK bool reader_fill(const struct reader *reader, void *bytes, size_t capacity, size_t *got,
                            struct error *err);
MUST_CHECK bool writer_write(const struct writer *writer, const void *bytes, size_t size,
                             struct error *err);
MUST_CHECK bool stream_copy(const struct reader *from, const struct writer *to, struct error *err);

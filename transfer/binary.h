/* transfer/binary.h: the pieces that binary formats are made of. Numbers are little-endian. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

void binary_add(struct buffer *out, uint64_t number, size_t width);
uint64_t binary_number(const void *bytes, size_t width);

/* A stream that ends first is ERROR_BAD_REQUEST. */
MUST_CHECK bool binary_read(const struct reader *from, void *bytes, size_t size, struct error *err);
MUST_CHECK bool binary_read_number(const struct reader *from, size_t width, uint64_t *out,
                                   struct error *err);

/* Each of our formats starts with eight bytes that name it and four that give its version. */
enum { BINARY_MAGIC_BYTES = 8, BINARY_MARK_BYTES = 12 };

struct binary_format {
    const char *magic;
    uint32_t version;
    /* For messages, such as "the delta". */
    const char *title;
    /* The code for bytes that are not of this format. */
    enum error_code damaged;
};

void binary_add_mark(struct buffer *out, const struct binary_format *format);
/* ERROR_NEWER_FORMAT for a later version. */
MUST_CHECK bool binary_check_mark(const void *bytes, size_t size,
                                  const struct binary_format *format, struct error *err);

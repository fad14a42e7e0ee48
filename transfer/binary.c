#include "transfer/binary.h"

#include <inttypes.h>

void binary_add(struct buffer *out, uint64_t number, size_t width) {
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < width; i++)
        bytes[i] = (unsigned char)(number >> (8 * i));
    buffer_add(out, bytes, width);
}

uint64_t binary_number(const void *bytes, size_t width) {
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | ((const unsigned char *)bytes)[width];
    return number;
}

bool binary_read(const struct reader *from, void *bytes, size_t size, struct error *err) {
    size_t got = 0;
    return reader_fill(from, bytes, size, &got, err) &&
           (got == size ||
            error_set(err, ERROR_BAD_REQUEST, "the delta ends too early; send it again"));
}

bool binary_read_number(const struct reader *from, size_t width, uint64_t *out, struct error *err) {
    unsigned char bytes[sizeof *out];
    if (!binary_read(from, bytes, width, err))
        return false;
    *out = binary_number(bytes, width);
    return true;
}

void binary_add_mark(struct buffer *out, const struct binary_format *format) {
    buffer_add(out, format->magic, BINARY_MAGIC_BYTES);
    binary_add(out, format->version, 4);
}

bool binary_check_mark(const void *bytes, size_t size, const struct binary_format *format,
                       struct error *err) {
    uint64_t version = 0;
    if (size >= BINARY_MARK_BYTES && memcmp(bytes, format->magic, BINARY_MAGIC_BYTES) == 0)
        version = binary_number((const char *)bytes + BINARY_MAGIC_BYTES, 4);
    if (version == 0)
        return error_set(err, format->damaged, "%s does not start with \"%s\" and a version",
                         format->title, format->magic);
    if (version > format->version)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "%s has version %" PRIu64 " and this guestroom reads up to %" PRIu32
                         "; update guestroom",
                         format->title, version, format->version);
    return true;
}

#include "transfer/archive/delta.h"

#include "transfer/binary.h"
#include "transfer/tree/entry_path.h"

static const struct binary_format format = {"GR-DELTA", 1, "the delta", ERROR_BAD_REQUEST};

enum { LENGTH_BYTES = 2 };

bool delta_write_head(const struct string_list *deletions, const struct writer *to,
                      struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    binary_add_mark(&head, &format);
    for (size_t i = 0; i < deletions->count; i++) {
        if (!entry_path_check(deletions->items[i], "linux", err))
            return false;
        binary_add(&head, strlen(deletions->items[i]), LENGTH_BYTES);
        buffer_add_text(&head, deletions->items[i]);
    }
    binary_add(&head, 0, LENGTH_BYTES);
    return writer_write(to, head.data, head.size, err);
}

static bool read_exactly(const struct reader *from, void *bytes, size_t size, struct error *err) {
    size_t got = 0;
    if (!reader_fill(from, bytes, size, &got, err))
        return false;
    return got == size ||
           error_set(err, ERROR_BAD_REQUEST, "the delta ends among its deletions; send it again");
}

bool delta_read_head(const struct reader *from, delta_remover *remove, void *context,
                     struct error *err) {
    char bytes[UINT16_MAX + 1];
    size_t got = 0;
    if (!reader_fill(from, bytes, BINARY_MARK_BYTES, &got, err) ||
        !binary_check_mark(bytes, got, &format, err))
        return false;
    while (read_exactly(from, bytes, LENGTH_BYTES, err)) {
        size_t length = (size_t)binary_number(bytes, LENGTH_BYTES);
        if (length == 0)
            return true;
        if (!read_exactly(from, bytes, length, err))
            return false;
        bytes[length] = '\0';
        if (strlen(bytes) != length)
            return error_set(err, ERROR_UNSAFE_PATH, "a path in the delta holds a NUL byte");
        if (!entry_path_check(bytes, "linux", err) || !remove(context, bytes, err))
            return false;
    }
    return false;
}

#include "transfer/slice.h"

#include "base/memory.h"
#include "base/os/file.h"

static bool read_slice(void *context, void *bytes, size_t capacity, size_t *got,
                       struct error *err) {
    struct slice *slice = context;
    if (!os_read_at(slice->fd, bytes, (size_t)SMALLER(capacity, slice->size), slice->offset, got))
        return error_system(err, "cannot read");
    slice->offset += *got;
    slice->size -= *got;
    return true;
}

struct reader slice_reader(struct slice *slice) {
    return (struct reader){read_slice, slice};
}

bool slice_copy(struct slice slice, const struct writer *to, struct error *err) {
    struct reader from = slice_reader(&slice);
    if (!stream_copy(&from, to, err))
        return false;
    return slice.size == 0 ||
           error_set(err, ERROR_CORRUPT_STATE, "a stored file is cut short; upload it again");
}

bool slice_load(struct slice slice, struct buffer *out, struct error *err) {
    buffer_reserve(out, (size_t)slice.size);
    struct writer to = writer_to_buffer(out);
    return slice_copy(slice, &to, err);
}

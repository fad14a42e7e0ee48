#include "transfer/rsync/frames.h"

#include "base/memory.h"
#include "transfer/binary.h"

enum { SIZE_BYTES = 4 };

static bool write_size(const struct writer *to, size_t size, struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    binary_add(&head, size, SIZE_BYTES);
    return writer_write(to, head.data, head.size, err);
}

static bool write_frame(void *to, const void *bytes, size_t size, struct error *err) {
    return size == 0 || (write_size(to, size, err) && writer_write(to, bytes, size, err));
}

struct writer frames_writer(const struct writer *to) {
    return (struct writer){write_frame, (void *)to};
}

bool frames_finish(const struct writer *to, struct error *err) {
    return write_size(to, 0, err);
}

static bool read_frames(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct frames *frames = context;
    if (frames->unread == 0 && !frames->ended) {
        if (!binary_read_number(frames->from, SIZE_BYTES, &frames->unread, err))
            return false;
        frames->ended = frames->unread == 0;
    }
    *got = (size_t)SMALLER(capacity, frames->unread);
    frames->unread -= *got;
    return binary_read(frames->from, bytes, *got, err);
}

struct reader frames_reader(struct frames *frames) {
    return (struct reader){read_frames, frames};
}

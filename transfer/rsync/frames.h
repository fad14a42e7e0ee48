/* transfer/rsync/frames.h: puts bytes of unknown length inside a longer stream. Each frame is four
 * bytes of size and then its bytes, and an empty frame is the end. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

/* Makes a frame of each write. Borrows `to`. */
struct writer frames_writer(const struct writer *to);
MUST_CHECK bool frames_finish(const struct writer *to, struct error *err);

/* Set `from` to start. */
struct frames {
    const struct reader *from;
    uint64_t unread;
    bool ended;
};

/* Reads nothing past the empty frame. */
struct reader frames_reader(struct frames *frames);

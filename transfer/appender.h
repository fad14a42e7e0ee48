/* transfer/appender.h: adds bytes to the end of a file, in few large writes. */
#pragma once

#include "transfer/slice.h"

/* Set `fd` and `written` to start. The file stays its owner's to close. */
struct appender {
    int fd;
    uint64_t written;
    struct buffer pending;
};

/* Where the next byte will lie. */
uint64_t appender_end(const struct appender *appender);
/* Adds what `from` has, up to `most` bytes. `out` can be read after the next flush. */
MUST_CHECK bool appender_add(struct appender *appender, const struct reader *from, uint64_t most,
                             struct slice *out, struct error *err);
MUST_CHECK bool appender_flush(struct appender *appender, struct error *err);
/* Drops what is pending. */
void appender_free(struct appender *appender);

#include "transfer/appender.h"

#include "base/memory.h"
#include "base/os/file.h"

enum { WRITE_BYTES = 256 * 1024 };

uint64_t appender_end(const struct appender *appender) {
    return appender->written + appender->pending.size;
}

bool appender_flush(struct appender *appender, struct error *err) {
    struct buffer *pending = &appender->pending;
    if (!os_write_at(appender->fd, pending->data, pending->size, appender->written))
        return error_system(err, "cannot store the project's files");
    appender->written += pending->size;
    buffer_resize(pending, 0);
    return true;
}

bool appender_add(struct appender *appender, const struct reader *from, uint64_t most,
                  struct slice *out, struct error *err) {
    struct buffer *pending = &appender->pending;
    struct slice added = {appender->fd, appender_end(appender), 0};
    for (size_t got = 1; got > 0 && added.size < most; added.size += got) {
        /* Writes that end on a boundary let the kernel use large pages. */
        size_t room = WRITE_BYTES - (size_t)(appender_end(appender) % WRITE_BYTES);
        size_t wanted = (size_t)SMALLER(room, most - added.size);
        if (!reader_read(from, buffer_reserve(pending, wanted), wanted, &got, err))
            return false;
        buffer_resize(pending, pending->size + got);
        if (got == room && !appender_flush(appender, err))
            return false;
    }
    *out = added;
    return true;
}

void appender_free(struct appender *appender) {
    buffer_free(&appender->pending);
}

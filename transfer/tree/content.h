/* transfer/tree/content.h: reads what a tree holds at a name: a file's bytes, or a link's target.
 */
#pragma once

#include "base/os/dir.h"
#include "transfer/slice.h"

/* It must not be moved once it is open. */
struct content {
    struct reader reader;
    struct slice file;
    char *target;
    struct span unread;
};

#define AUTO_CONTENT AUTO(content_close)
#define CONTENT_CLOSED                                                                             \
    {                                                                                              \
        .file = {.fd = -1 }                                                                        \
    }

/* Of a file, at most `most` bytes are read. A failure sets errno. */
MUST_CHECK bool content_open(const struct dir *parent, const char *name, enum file_kind kind,
                             uint64_t most, struct content *out);
void content_close(struct content *content);

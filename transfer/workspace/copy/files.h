/* transfer/workspace/copy/files.h: copies files as they lie, with their modes and times, and by
 * reflinks where the disk has them. It follows no link. */
#pragma once

#include "transfer/workspace/headroom.h"

/* Zeroed but for the room, which each entry is added to. */
struct file_copier {
    struct headroom room;
    /* A reflink has failed, so no more are tried. */
    bool no_reflinks;
};

/* Of a regular file, and only by a reflink. */
MUST_CHECK bool file_clone(const struct dir *from, const char *name, const struct file_stamp *stamp,
                           const struct dir *to, const char *to_name);
/* Of a regular file or a link. */
MUST_CHECK bool file_copy(struct file_copier *copier, const struct dir *from, const char *name,
                          const struct file_stamp *stamp, const struct dir *to, const char *to_name,
                          struct error *err);
/* Fills the folder `name` in `to` with what that in `from` holds, but for sockets and FIFOs. */
MUST_CHECK bool folder_copy(const char *from, const char *to, const char *name,
                            const struct limits *limits, struct error *err);

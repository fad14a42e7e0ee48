/* transfer/workspace/place.h: makes one entry of a tree, at a path that the catalog says is free.
 * Whatever lies there unlisted is replaced, unless it only answers to that name, as "README" does
 * to "readme" on some hosts: that is ERROR_UNSAFE_PATH. */
#pragma once

#include "transfer/slice.h"
#include "transfer/tree/cursor.h"

struct placement {
    char *path;
    struct slice bytes;
    /* In: the kind, mode and mtime to give it, where 0 is the present. Out: its stamp. */
    struct file_stamp stamp;
};

/* A regular file or a link. */
MUST_CHECK bool place_file(struct cursor *cursor, struct placement *file, struct error *err);
MUST_CHECK bool place_folder(struct cursor *cursor, const char *path, struct error *err);
/* Reads what the link at `path` is to point to, or refuses it as place_file would. */
MUST_CHECK bool place_read_target(const char *path, struct slice bytes, struct buffer *out,
                                  struct error *err);

/* agents/turn/inside.h: files below a folder that a peer or an agent could write to.
 * A path is relative, with '/'. No link is followed, so nothing outside the folder is reached. */
#pragma once

#include "base/buffer.h"
#include "base/os/dir.h"

/* Not empty or absolute, and without a ".." part, a backslash or a drive. */
bool inside_path_is_plain(const char *path);

enum missing_folders { MISSING_FAILS, MISSING_IS_MADE };
/* Opens the folder `path`, which may be "." for the top. NULL sets errno. */
struct dir *inside_open(const char *top, const char *path, enum missing_folders missing);
/* The same for the folder that holds `path`. */
struct dir *inside_open_parent(const char *top, const char *path, enum missing_folders missing);

/* The same file's path without links, or NULL if they lead out of `top`. */
char *inside_resolve(const char *top, const char *path);

/* Adds a regular file's first `most` bytes to `out`; false if there is no such file. */
bool inside_read(const char *top, const char *path, size_t most, struct buffer *out);
/* Replaces the file in one step, for its owner alone, and makes the folders above it. */
MUST_CHECK bool inside_write(const char *top, const char *path, const char *bytes, size_t size,
                             struct error *err);

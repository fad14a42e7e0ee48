/* base/file.h: whole files and folders, with errors that name the path. */
#pragma once

#include "base/buffer.h"
#include "base/os/dir.h"
#include "base/string_list.h"

char *path_join(const char *folder, const char *name);
/* Points into `path`. */
const char *path_name(const char *path);
/* "." for a bare name. */
char *path_parent(const char *path);

bool file_exists(const char *path);
/* Adds the file to `out`; ERROR_NOT_FOUND if it is missing, ERROR_TOO_LARGE past `most` bytes. */
MUST_CHECK bool file_read(const char *path, size_t most, struct buffer *out, struct error *err);
/* The same for a descriptor, which errors call `name`. */
MUST_CHECK bool file_read_fd(int fd, const char *name, size_t most, struct buffer *out,
                             struct error *err);

enum durability { SURVIVE_CRASH, SURVIVE_POWER_CUT };
/* Replaces the file in one step, for its owner alone. */
MUST_CHECK bool file_replace(const char *path, const void *bytes, size_t size,
                             enum durability durability, struct error *err);
/* As os_write_at, but it leaves alone the blocks that have these bytes already, which then need not
 * go to the disk again. */
MUST_CHECK bool file_update_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Makes what is missing of the path, for its owner alone. */
MUST_CHECK bool folder_make(const char *path, struct error *err);
/* Adds the names in an open folder, in no order. A failure sets errno. */
MUST_CHECK bool folder_list_open(const struct dir *dir, struct string_list *out);
/* Adds the names in a folder, sorted. A missing folder has none. */
MUST_CHECK bool folder_list(const char *path, struct string_list *out, struct error *err);

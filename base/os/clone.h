/* base/os/clone.h: gives a file's bytes a second name without taking the space twice.
 * Each fails, and leaves nothing, where the system or the disk can't do it. */
#pragma once

#include "base/os/dir.h"

/* A reflink: a new file, which a write to either one parts from the other. */
MUST_CHECK bool dir_clone_file(int from, const struct dir *to, const char *name);
/* A hard link. A symbolic link at `from_name` is not followed. */
MUST_CHECK bool dir_link_file(const struct dir *from, const char *from_name, const struct dir *to,
                              const char *to_name);

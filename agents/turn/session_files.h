/* agents/turn/session_files.h: copies an agent's record of a session out of its home.
 * Only folders and plain files are taken, none of them executable, and only so many. */
#pragma once

#include "base/os/dir.h"

/* Copies `from` to the new folder `name` in `to`. False if that fails or is too much. */
MUST_CHECK bool session_files_copy(const struct dir *from, const struct dir *to, const char *name);

/* transfer/tree/entry_path.h: decides whether a name that came from elsewhere stays inside a
 * project. It judges the text alone; links on disk are the cursor's job. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { ENTRY_NAME_MOST = 255, ENTRY_PATH_MOST = 4095 };

/* Drops the empty and "." parts of an archive's name, in place. The top folder becomes "". */
void entry_path_tidy(char *name);

/* The same, and each ".." takes the part before it away. False if there is none to take. */
bool entry_path_resolve(char *name);

/* Takes only a tidy, relative path with no ".." part, which a host or peer on `os` (as os_name
 * gives it) can hold. ERROR_TOO_LARGE for one that is too long, else ERROR_UNSAFE_PATH. */
MUST_CHECK bool entry_path_check(const char *path, const char *os, struct error *err);

/* Whether any part is ".git" to some file system: ".GIT", "git~1", ".git. ", ".git:x", or with
 * characters that HFS+ skips. A backslash counts as a separator here. */
bool entry_path_is_git(const char *path);
/* The length of the path up to the end of the first such part; 0 if there is none. */
size_t entry_path_git_length(const char *path);

/* "a/b" has 2. */
size_t entry_path_depth(const char *path);
/* Whether `path` is `folder` or lies below it. */
bool entry_path_is_within(const char *path, const char *folder);

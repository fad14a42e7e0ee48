/* transfer/git_library.h: libgit2, which compares and merges text, and reads repositories. */
#pragma once

#include <git2.h>

/* Before each use. It takes some milliseconds once, which most commands can do without. */
void git_library_start(void);
/* Why this thread's last call failed. */
const char *git_library_cause(void);

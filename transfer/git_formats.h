/* transfer/git_formats.h: the first line of a history part and of a commits file, which is the
 * format's name, a space and its version. */
#pragma once

#include "transfer/slice.h"

#define HISTORY_PART_NAME "guestroom-history"
/* server/git/scripts/repository.sh writes this one. */
#define COMMITS_FILE_NAME "guestroom-commits"

enum { GIT_FORMATS_VERSION = 1 };

/* Moves `rest` past the line. ERROR_NEWER_FORMAT for a later version. `title` is for messages. */
MUST_CHECK bool git_format_check(struct slice *rest, const char *name, const char *title,
                                 struct error *err);

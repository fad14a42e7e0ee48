/* transfer/tree/glob.h: matches a path against a pattern as git does, in at most quadratic time. */
#pragma once

#include <stdbool.h>

/* `*`, `?` and `[…]` stay within one part; a part that is `**` spans any number of them. */
bool glob_matches(const char *pattern, const char *path);

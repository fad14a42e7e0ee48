/* transfer/tree/glob.h: matches a path against a pattern as git does, in at most quadratic time. */
#pragma once

#include <stdbool.h>

/* `*`, `?` and `[…]` stay within one part; a part that is `**` spans any number of them.
 * With `any_case`, a capital that is escaped, or stands alone in a set, matches nothing. */
bool glob_matches(const char *pattern, const char *path, bool any_case);

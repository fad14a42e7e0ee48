/* transfer/tree/glob.h: matches a path against a pattern as git does, in at most quadratic time. */
#pragma once

#include "base/string_list.h"

/* `*`, `?` and `[…]` stay within one part; a part that is `**` spans any number of them.
 * With `any_case`, a capital that is escaped, or stands alone in a set, matches nothing. */
bool glob_matches(const char *pattern, const char *path, bool any_case);
/* Adds what is left of the pattern, for each way in which its start can match all of `folder`. A
 * path in that folder matches the pattern if its own rest matches one of these. */
void glob_list_rests(const char *pattern, const char *folder, bool any_case,
                     struct string_list *out);

#include "gateway/patterns.h"

#include <ctype.h>

static bool pattern_matches(const char *pattern, const char *name) {
    while (*name && *pattern != '*' &&
           tolower((unsigned char)*pattern) == tolower((unsigned char)*name))
        pattern++, name++;
    return *pattern == '*' || (*pattern == '\0' && *name == '\0');
}

bool patterns_match(const char *const *patterns, const char *name) {
    for (; name && *patterns; patterns++)
        if (pattern_matches(*patterns, name))
            return true;
    return false;
}

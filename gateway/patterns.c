#include "gateway/patterns.h"

#include "base/cleanup.h"
#include "base/text.h"

static bool pattern_matches(const char *pattern, const char *name) {
    if (!text_ends_with(pattern, "*"))
        return text_equal_any_case(name, pattern);
    AUTO_FREE char *start = text_copy_part(pattern, strlen(pattern) - 1);
    return text_starts_with_any_case(name, start);
}

bool patterns_match(const char *const *patterns, const char *name) {
    for (; *patterns; patterns++)
        if (pattern_matches(*patterns, name))
            return true;
    return false;
}

/* gateway/model/usage_counts.h: turns the counts that a reply states, under the names of any
 * dialect or of several, into usage in which each token stands once. */
#pragma once

#include "policy/usage.h"

enum usage_count {
    /* Anthropic's leaves the cache out, and OpenAI's of the same name takes it in. */
    COUNT_INPUT,
    COUNT_PROMPT,
    COUNT_TOOL_INPUT,
    /* Anthropic's names, then those for a part of the input. */
    COUNT_CACHE_READ,
    COUNT_CACHE_WRITE,
    COUNT_CACHE_WRITE_HOUR,
    COUNT_CACHED_PART,
    COUNT_WRITTEN_PART,
    COUNT_OUTPUT,
    COUNT_THOUGHTS,
    COUNT_TOTAL,
    COUNT_WEB_SEARCHES,
    COUNT_X_SEARCHES,
    USAGE_COUNTS
};

struct usage_counts {
    /* The highest of each, since streams report running totals. */
    int64_t of[USAGE_COUNTS];
};

/* `is_detail` says that it stands in an object within the usage. Returns which count it is, or
 * USAGE_COUNTS. */
enum usage_count usage_counts_note(struct usage_counts *counts, const char *name, bool is_detail,
                                   int64_t number);
struct usage usage_counts_resolve(const struct usage_counts *counts);

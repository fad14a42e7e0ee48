/* gateway/model/usage_meter.h: reads the tokens that a call used from its reply, as that passes by.
 * It takes every dialect, streamed or not, of any size, and keeps nothing but the counts. */
#pragma once

#include "base/stream.h"
#include "policy/usage.h"

enum usage_count {
    COUNT_INPUT,
    COUNT_CACHE_WRITE,
    COUNT_CACHE_READ,
    COUNT_TOOL_INPUT,
    COUNT_OUTPUT,
    COUNT_THOUGHTS,
    COUNT_TOTAL,
    USAGE_COUNTS
};

/* Zeroed at the start of a reply. */
struct usage_meter {
    /* The highest of each, since streams report running totals. */
    int64_t counts[USAGE_COUNTS];
    /* Of the model's own text, since the last report of its output. */
    int64_t unreported_bytes;

    /* The start of the last string, and the name whose value is being read. */
    char string[32];
    size_t string_size;
    char name[32];
    int64_t number;
    bool in_string;
    bool escaped;
    /* In objects; arrays do not count. The second is that of the usage object, or 0 outside it. */
    size_t depth;
    size_t usage_depth;
};

void usage_meter_add(struct usage_meter *meter, struct span bytes);
/* What the reply did not report, because it was cut short or never does, is estimated. */
struct usage usage_meter_total(const struct usage_meter *meter, size_t request_bytes,
                               bool reply_is_whole);

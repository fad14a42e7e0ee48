#include "gateway/model/usage_counts.h"

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    enum usage_count count;
    bool may_be_detail;
} names[] = {
    {"input_tokens", COUNT_INPUT, false},
    {"prompt_tokens", COUNT_PROMPT, false},
    {"promptTokenCount", COUNT_PROMPT, false},
    {"toolUsePromptTokenCount", COUNT_TOOL_INPUT, false},
    {"cache_read_input_tokens", COUNT_CACHE_READ, false},
    {"cache_creation_input_tokens", COUNT_CACHE_WRITE, true},
    {"ephemeral_1h_input_tokens", COUNT_CACHE_WRITE_HOUR, true},
    {"cached_tokens", COUNT_CACHED_PART, true},
    {"cachedContentTokenCount", COUNT_CACHED_PART, false},
    {"prompt_cache_hit_tokens", COUNT_CACHED_PART, false},
    {"cache_write_tokens", COUNT_WRITTEN_PART, true},
    {"cache_creation_tokens", COUNT_WRITTEN_PART, true},
    {"output_tokens", COUNT_OUTPUT, false},
    {"completion_tokens", COUNT_OUTPUT, false},
    {"candidatesTokenCount", COUNT_OUTPUT, false},
    {"thoughtsTokenCount", COUNT_THOUGHTS, false},
    {"total_tokens", COUNT_TOTAL, false},
    {"totalTokenCount", COUNT_TOTAL, false},
    {"web_search_requests", COUNT_WEB_SEARCHES, true},
    {"web_search_calls", COUNT_WEB_SEARCHES, true},
    {"x_search_calls", COUNT_X_SEARCHES, true},
};

enum usage_count usage_counts_note(struct usage_counts *counts, const char *name, bool is_detail,
                                   int64_t number) {
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i].name) && (names[i].may_be_detail || !is_detail)) {
            counts->of[names[i].count] = LARGER(counts->of[names[i].count], number);
            return names[i].count;
        }
    return USAGE_COUNTS;
}

/* Gateways mix the dialects' names, so the arithmetic decides where it can. */
static int64_t plain_input(const int64_t *of, int64_t read, int64_t written) {
    int64_t stated = LARGER(of[COUNT_INPUT], of[COUNT_PROMPT]);
    bool takes_cache_in = of[COUNT_PROMPT] + of[COUNT_CACHED_PART] + of[COUNT_WRITTEN_PART] > 0;
    bool adds_up_apart = of[COUNT_CACHE_READ] + of[COUNT_CACHE_WRITE] > 0 &&
                         of[COUNT_TOTAL] == stated + read + written + of[COUNT_OUTPUT];
    if (!takes_cache_in || adds_up_apart || stated < read)
        return stated;
    return stated - read - (stated - read >= written ? written : 0);
}

struct usage usage_counts_resolve(const struct usage_counts *counts) {
    const int64_t *of = counts->of;
    int64_t for_hour = of[COUNT_CACHE_WRITE_HOUR];
    int64_t read = LARGER(of[COUNT_CACHE_READ], of[COUNT_CACHED_PART]);
    int64_t written = LARGER(for_hour, LARGER(of[COUNT_CACHE_WRITE], of[COUNT_WRITTEN_PART]));
    struct usage usage = {.count = {
                              [USAGE_INPUT] = plain_input(of, read, written) + of[COUNT_TOOL_INPUT],
                              [USAGE_CACHE_READ] = read,
                              [USAGE_CACHE_WRITE] = written - for_hour,
                              [USAGE_CACHE_WRITE_HOUR] = for_hour,
                              [USAGE_SEARCHES] = of[COUNT_WEB_SEARCHES] + of[COUNT_X_SEARCHES],
                          }};
    /* xAI counts reasoning in the total alone. */
    usage.count[USAGE_OUTPUT] =
        LARGER(of[COUNT_OUTPUT] + of[COUNT_THOUGHTS], of[COUNT_TOTAL] - usage_input_tokens(usage));
    return usage;
}

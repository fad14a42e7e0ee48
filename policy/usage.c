#include "policy/usage.h"

#include "base/memory.h"

int64_t usage_input_tokens(struct usage usage) {
    return usage.count[USAGE_INPUT] + usage.count[USAGE_CACHE_READ] +
           usage.count[USAGE_CACHE_WRITE] + usage.count[USAGE_CACHE_WRITE_HOUR];
}

int64_t usage_output_tokens(struct usage usage) {
    return usage.count[USAGE_OUTPUT];
}

int64_t usage_tokens(struct usage usage) {
    return usage_input_tokens(usage) + usage_output_tokens(usage);
}

bool usage_is_zero(struct usage usage) {
    return usage_tokens(usage) == 0 && usage.count[USAGE_SEARCHES] == 0;
}

struct usage usage_sum(struct usage a, struct usage b) {
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        a.count[kind] += b.count[kind];
    a.estimated |= b.estimated;
    return a;
}

struct usage usage_bounded(struct usage usage) {
    for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
        usage.count[kind] = LARGER(0, SMALLER(usage.count[kind], INT32_MAX));
    return usage;
}

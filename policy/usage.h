/* policy/usage.h: what a model was used for, by the kinds that vendors price apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No token is counted under two of these. */
enum usage_kind {
    /* Input that touched no cache. */
    USAGE_INPUT,
    USAGE_CACHE_READ,
    /* Kept for five minutes, or for a time that the provider does not state. */
    USAGE_CACHE_WRITE,
    USAGE_CACHE_WRITE_HOUR,
    /* Reasoning included. */
    USAGE_OUTPUT,
    /* Web searches that the provider ran; these are not tokens. */
    USAGE_SEARCHES,
    USAGE_KINDS
};

struct usage {
    int64_t count[USAGE_KINDS];
    /* Some of it was worked out from sizes, since the provider did not report it. */
    bool estimated;
};

/* The "input_tokens" of results and of the API, which takes in cache reads and writes. */
int64_t usage_input_tokens(struct usage usage);
int64_t usage_output_tokens(struct usage usage);
/* Both together, as quotas count them. */
int64_t usage_tokens(struct usage usage);
bool usage_is_zero(struct usage usage);

struct usage usage_sum(struct usage a, struct usage b);
/* What a provider reports is not trusted to be small, or even positive. */
struct usage usage_bounded(struct usage usage);

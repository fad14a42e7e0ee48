/* gateway/model/call_size.h: works out from a model call's body how many tokens it is likely to
 * take, and how many it may. */
#pragma once

#include "gateway/model/json_span.h"
#include "policy/usage.h"

/* Starts zeroed, but for `bytes`. */
struct call_size {
    /* Of the body, less the files in it, which count as `file_tokens`. */
    int64_t bytes;
    int64_t file_tokens;
    /* The dearest that its input could be. */
    enum usage_kind input_kind;
    int64_t most_output;
    int64_t answers;
    int64_t most_searches;
};

/* What one object has shown of a file in base64. */
struct inline_file {
    int64_t bytes;
    bool is_picture;
};

/* Takes each member that is not the caller's own data, once it was read, and then the end of its
 * object. `is_setting` says that the object is the call, or its generationConfig. */
void call_size_add(struct call_size *size, struct inline_file *file, const struct json_walk *member,
                   bool is_setting);
void call_size_end_object(struct call_size *size, const struct inline_file *file);
/* Takes what declares a search. */
void call_size_add_search(struct call_size *size, struct span tool);

int64_t call_size_likely_input(const struct call_size *size);
struct usage call_size_most(const struct call_size *size);

/* For text whose tokens nobody has counted. */
int64_t tokens_estimate(int64_t bytes);

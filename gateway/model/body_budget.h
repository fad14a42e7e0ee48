/* gateway/model/body_budget.h: bounds the memory that the bodies of model calls hold, alone and in
 * all.
 */
#pragma once

#include "base/stream.h"

#include <stdatomic.h>
#include <stdint.h>

enum { MODEL_BODY_MOST_BYTES = 64 * 1024 * 1024 };

struct body_budget {
    size_t most_bytes;
    atomic_size_t used_bytes;
};

/* Zeroed but for the budget. */
struct held_body {
    struct body_budget *budget;
    struct buffer bytes;
};

#define AUTO_HELD_BODY AUTO(held_body_free)

/* ERROR_TOO_LARGE for a body that no call may have. */
MUST_CHECK bool body_size_check(uint64_t size, struct error *err);
/* Fails likewise, or with ERROR_BUSY while other calls hold the budget. */
struct writer held_body_writer(struct held_body *body);
void held_body_free(struct held_body *body);

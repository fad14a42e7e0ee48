/* gateway/model/body_budget.h: bounds the memory that the bodies of model calls hold, alone and in
 * all.
 */
#pragma once

#include "base/stream.h"
#include "policy/fair_share.h"

#include <stdint.h>

enum { MODEL_BODY_MOST_BYTES = 64 * 1024 * 1024 };

struct body_budget {
    size_t most_bytes;
    struct fair_pool pool;
};

struct held_body {
    struct buffer bytes;
    size_t most_bytes;
    struct fair_claim claim;
};

#define AUTO_HELD_BODY AUTO(held_body_free)

struct held_body held_body_for(struct body_budget *budget, int64_t owner);
/* Charges for a body of that size in all. ERROR_TOO_LARGE for one that no call may have, and
 * ERROR_BUSY beyond the owner's share. Without it, bodies that arrive together may all fail. */
MUST_CHECK bool held_body_expect(struct held_body *body, uint64_t size, struct error *err);
/* Fails likewise. */
struct writer held_body_writer(struct held_body *body);
void held_body_free(struct held_body *body);

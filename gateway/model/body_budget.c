#include "gateway/model/body_budget.h"

#include "base/units.h"

/* For what the gateway adds to a call. */
enum { SPARE_BYTES = 64 };

struct held_body held_body_for(struct body_budget *budget, int64_t owner) {
    return (struct held_body){.most_bytes = budget->most_bytes,
                              .claim = {&budget->pool, .owner = owner}};
}

static bool charge(struct held_body *body, uint64_t size, struct error *err) {
    if (size > MODEL_BODY_MOST_BYTES)
        return error_set(err, ERROR_TOO_LARGE, "a model call can hold at most %s; send less",
                         amount_show(MODEL_BODY_MOST_BYTES, UNIT_BYTES).text);
    return size <= body->claim.amount ||
           fair_claim_grow(&body->claim, size - body->claim.amount, body->most_bytes, 0) ||
           fair_share_refuse("memory for large model calls", err);
}

bool held_body_expect(struct held_body *body, uint64_t size, struct error *err) {
    if (!charge(body, size, err))
        return false;
    /* A buffer that grows step by step leaves its earlier blocks in the heap. */
    buffer_reserve(&body->bytes, (size_t)size + SPARE_BYTES);
    return true;
}

static bool hold(void *context, const void *bytes, size_t size, struct error *err) {
    struct held_body *body = context;
    if (!charge(body, body->bytes.size + size, err))
        return false;
    buffer_add(&body->bytes, bytes, size);
    return true;
}

struct writer held_body_writer(struct held_body *body) {
    return (struct writer){hold, body};
}

void held_body_free(struct held_body *body) {
    buffer_free(&body->bytes);
    fair_claim_release(&body->claim);
}

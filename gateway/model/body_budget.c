#include "gateway/model/body_budget.h"

#include "base/units.h"

bool body_size_check(uint64_t size, struct error *err) {
    return size <= MODEL_BODY_MOST_BYTES ||
           error_set(err, ERROR_TOO_LARGE, "a model call can hold at most %s; send less",
                     amount_show(MODEL_BODY_MOST_BYTES, UNIT_BYTES).text);
}

static bool hold(void *context, const void *bytes, size_t size, struct error *err) {
    struct held_body *body = context;
    if (!body_size_check(body->bytes.size + size, err))
        return false;
    if (atomic_fetch_add(&body->budget->used_bytes, size) + size > body->budget->most_bytes) {
        body->budget->used_bytes -= size;
        error_format(err, ERROR_BUSY, "too many large model calls are under way; try again");
        err->retry_after = 1;
        return false;
    }
    buffer_add(&body->bytes, bytes, size);
    return true;
}

struct writer held_body_writer(struct held_body *body) {
    return (struct writer){hold, body};
}

void held_body_free(struct held_body *body) {
    body->budget->used_bytes -= body->bytes.size;
    buffer_free(&body->bytes);
}

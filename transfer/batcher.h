/* transfer/batcher.h: joins small writes into large ones. */
#pragma once

#include "base/stream.h"

/* Set `to` to start. */
struct batcher {
    const struct writer *to;
    struct buffer pending;
};

#define AUTO_BATCHER AUTO(batcher_free)

struct writer batcher_writer(struct batcher *batcher);
MUST_CHECK bool batcher_flush(struct batcher *batcher, struct error *err);
void batcher_free(struct batcher *batcher);

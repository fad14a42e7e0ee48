#include "transfer/batcher.h"

enum { BATCH_BYTES = 128 * 1024 };

bool batcher_flush(struct batcher *batcher, struct error *err) {
    bool written = writer_write(batcher->to, batcher->pending.data, batcher->pending.size, err);
    buffer_resize(&batcher->pending, 0);
    return written;
}

static bool write_batched(void *context, const void *bytes, size_t size, struct error *err) {
    struct batcher *batcher = context;
    if (size >= BATCH_BYTES / 2)
        return batcher_flush(batcher, err) && writer_write(batcher->to, bytes, size, err);
    buffer_add(&batcher->pending, bytes, size);
    return batcher->pending.size < BATCH_BYTES || batcher_flush(batcher, err);
}

struct writer batcher_writer(struct batcher *batcher) {
    return (struct writer){write_batched, batcher};
}

void batcher_free(struct batcher *batcher) {
    buffer_free(&batcher->pending);
}

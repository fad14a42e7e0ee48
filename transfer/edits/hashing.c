#include "transfer/edits/hashing.h"

static bool read_hashed(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct hashing *hashing = context;
    if (!reader_read(hashing->from, bytes, capacity, got, err))
        return false;
    sha256_update(&hashing->state, *got, bytes);
    return true;
}

struct reader hashing_start(struct hashing *hashing, const struct reader *from) {
    hashing->from = from;
    sha256_init(&hashing->state);
    return (struct reader){read_hashed, hashing};
}

void hashing_finish(struct hashing *hashing, uint8_t out[SHA256_DIGEST_SIZE]) {
    HASHING_DIGEST(sha256_digest, &hashing->state, SHA256_DIGEST_SIZE, out);
}

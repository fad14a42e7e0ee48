/* transfer/edits/hashing.h: takes the SHA-256 of bytes as they are read. */
#pragma once

#include "base/digest.h"
#include "base/stream.h"

#include <nettle/sha2.h>

struct hashing {
    const struct reader *from;
    struct sha256_ctx state;
};

/* The result reads from `from`, and borrows both. */
struct reader hashing_start(struct hashing *hashing, const struct reader *from);
void hashing_finish(struct hashing *hashing, uint8_t out[SHA256_DIGEST_SIZE]);

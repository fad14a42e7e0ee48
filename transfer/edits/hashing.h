/* transfer/edits/hashing.h: takes the SHA-256 of bytes as they are read. */
#pragma once

#include "base/stream.h"

#include <nettle/sha2.h>
#include <nettle/version.h>

/* Calls one of Nettle's *_digest functions, which took the digest's size before version 4. */
#if NETTLE_VERSION_MAJOR < 4
#define HASHING_DIGEST(function, state, size, out) function(state, size, out)
#else
#define HASHING_DIGEST(function, state, size, out) function(state, out)
#endif

struct hashing {
    const struct reader *from;
    struct sha256_ctx state;
};

/* The result reads from `from`, and borrows both. */
struct reader hashing_start(struct hashing *hashing, const struct reader *from);
void hashing_finish(struct hashing *hashing, uint8_t out[SHA256_DIGEST_SIZE]);

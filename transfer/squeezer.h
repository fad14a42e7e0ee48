/* transfer/squeezer.h: compresses a stream with zstd, as hard as pays on the link behind it. */
#pragma once

#include "base/stream.h"

enum bundle_packing {
    /* At one level throughout. */
    BUNDLE_ZSTD,
    /* It works less hard, down to not at all, the faster the writer takes the bytes. */
    BUNDLE_ADAPTIVE,
    /* The same, but it starts from not at all: for a link that seems fast. */
    BUNDLE_ADAPTIVE_FROM_PLAIN,
};

struct squeezer;

#define AUTO_SQUEEZER AUTO(squeezer_release)

/* Borrows `to`. */
struct squeezer *squeezer_new(enum bundle_packing packing, const struct writer *to);
void squeezer_release(struct squeezer **owner);

struct writer squeezer_writer(struct squeezer *squeezer);
MUST_CHECK bool squeezer_finish(struct squeezer *squeezer, struct error *err);

/* transfer/archive/zstd_writer.h: compresses a stream with zstd, as hard as pays on the link behind
 * it. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

struct packing {
    /* There is no link: the reader is on this machine, and shares its processors. */
    bool is_local;
    /* It compresses, however fast the link, until it has saved this many bytes. */
    uint64_t must_save;
};

struct squeezer;

#define AUTO_SQUEEZER AUTO(squeezer_release)

/* Borrows `to`. */
struct squeezer *squeezer_new(struct packing packing, const struct writer *to);
void squeezer_release(struct squeezer **owner);

struct writer squeezer_writer(struct squeezer *squeezer);
MUST_CHECK bool squeezer_finish(struct squeezer *squeezer, struct error *err);

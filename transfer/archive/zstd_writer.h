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

struct zstd_writer;

#define AUTO_ZSTD_WRITER AUTO(zstd_writer_release)

/* Borrows `to`. */
struct zstd_writer *zstd_writer_new(struct packing packing, const struct writer *to);
void zstd_writer_release(struct zstd_writer **owner);

struct writer zstd_writer_input(struct zstd_writer *zstd);
MUST_CHECK bool zstd_writer_finish(struct zstd_writer *zstd, struct error *err);

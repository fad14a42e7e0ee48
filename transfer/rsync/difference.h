/* transfer/rsync/difference.h: a new version of a file as its difference from an old one, by
 * librsync. It streams, so a file of any size takes little memory. Signatures and differences are
 * written in frames (frames.h). Whoever rebuilds a file checks it against a hash. */
#pragma once

#include "transfer/slice.h"

/* A short description of `old`, from which someone who lacks it can make a difference. */
MUST_CHECK bool signature_write(struct slice old, const struct writer *to, struct error *err);
/* `signature` is without its frames. */
MUST_CHECK bool difference_write(struct span signature, const struct reader *new_bytes,
                                 const struct writer *to, struct error *err);
/* For two versions that are both at hand. */
MUST_CHECK bool difference_write_between(struct slice old, struct slice new_bytes,
                                         const struct writer *to, struct error *err);

struct rebuilder;

#define AUTO_REBUILDER AUTO(rebuilder_release)

/* Borrows `difference`, and reads nothing past its frames. */
struct rebuilder *rebuilder_new(struct slice old, const struct reader *difference);
void rebuilder_release(struct rebuilder **owner);
/* Gives the new version. A difference that does not fit `old` is ERROR_DELTA_MISMATCH. */
struct reader rebuilder_reader(struct rebuilder *rebuilder);

/* transfer/slice.h: a run of bytes in a file, read without moving the descriptor's position. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

struct slice {
    int fd;
    uint64_t offset;
    /* What is left to read. If the file ends first, this stays above 0. */
    uint64_t size;
};

/* Borrows the slice and moves it on. */
struct reader slice_reader(struct slice *slice);
/* Adds all of it to `out`; a file that ends first is ERROR_CORRUPT_STATE. */
MUST_CHECK bool slice_load(struct slice slice, struct buffer *out, struct error *err);
/* The same, to a writer. */
MUST_CHECK bool slice_copy(struct slice slice, const struct writer *to, struct error *err);

/* transfer/workspace/likeness.h: tells how much of some old files is found in another file.
 * Files are compared as sets of lines, and long lines in pieces. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

struct likeness_source {
    /* Bytes in its distinct pieces. */
    uint32_t total;
    /* Of those, the bytes that no kept file has. */
    uint32_t lost;
    /* Of those, the bytes that the last file compared has. */
    uint32_t shared;
};

/* Zeroed, it has no sources. */
struct likeness {
    struct likeness_source *sources;
    size_t source_count, source_capacity;
    /* The sources that share anything with the last file compared. */
    uint32_t *matches;
    size_t match_count;

    struct piece *pieces;
    size_t piece_count, piece_capacity;
    uint32_t comparison;
};

/* Sources are numbered from 0, and all are added before the calls below. */
void likeness_add_source(struct likeness *likeness, struct span bytes);
/* Sets `matches`, and `shared` in each of them. */
void likeness_compare(struct likeness *likeness, struct span bytes);
/* What these bytes have is no longer lost. */
void likeness_keep(struct likeness *likeness, struct span bytes);
void likeness_free(struct likeness *likeness);

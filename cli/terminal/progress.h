/* cli/terminal/progress.h: words how far a transfer has got, and how long it will still take. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

struct progress_sample {
    int64_t at_ms;
    uint64_t done;
};

/* Zeroed at first. It starts over by itself for another transfer. */
struct progress_bar {
    const char *verb;
    uint64_t total;
    uint64_t done;
    int64_t moved_ms;
    /* The pace is that since the older one. */
    struct progress_sample older, newer;
};

/* Adds "Sending [###-----]  40% of 12 MB, 20 s left". `verb` is a literal. */
void progress_describe(struct progress_bar *progress, const char *verb, uint64_t done,
                       uint64_t total, int64_t now_ms, struct buffer *out);

/* base/program.h: runs another program for what it prints. */
#pragma once

#include "base/os/process.h"
#include "base/stream.h"
#include "base/string_list.h"

#include <stdint.h>

/* Where a program's two streams go. Set the first two fields. */
struct program_output {
    /* Takes its standard output; NULL drops it. */
    const struct writer *to;
    /* How much of its standard error is kept in `said`, at most. */
    size_t most_said;
    char said[512];
    /* Why `to` took no more. */
    struct error failure;
};

/* Its context is a struct program_output. */
process_listener program_output_take;

/* The first argument is the program's full path, and `environment` is all that it gets. Adds its
 * standard output to `out`. False unless it starts, and exits with 0 within `most_ms`. */
MUST_CHECK bool program_read_output(const struct string_list *arguments,
                                    const struct string_list *environment, int64_t most_ms,
                                    struct buffer *out);

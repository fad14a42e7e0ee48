/* base/program.h: runs another program for what it prints. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

#include <stdint.h>

/* The first argument is the program's full path, and `environment` is all that it gets. Adds its
 * standard output to `out`. False unless it starts, and exits with 0 within `most_ms`. */
MUST_CHECK bool program_read_output(const struct string_list *arguments,
                                    const struct string_list *environment, int64_t most_ms,
                                    struct buffer *out);

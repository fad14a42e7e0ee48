/* base/os/input.h: reads standard input by lines, and leaves the rest to whoever reads it next. */
#pragma once

#include "base/buffer.h"

/* Adds a line, with its newline unless it is the last; from a console, as UTF-8. False at the end,
 * or if an interrupt was caught meanwhile. */
bool os_input_read_line(struct buffer *line);

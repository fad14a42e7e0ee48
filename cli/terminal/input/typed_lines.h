/* cli/terminal/input/typed_lines.h: a line editor's history on disk, for its owner alone.
 * It is a convenience: a file that can't be read is empty, and one that can't be written stays. */
#pragma once

#include "base/string_list.h"

enum { TYPED_LINES_MOST = 500 };

/* The oldest first. */
void typed_lines_load(const char *path, struct string_list *out);
void typed_lines_add(const char *path, const char *text);

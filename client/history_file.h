/* client/history_file.h: reads and writes project.json, which nothing else does. */
#pragma once

#include "client/history.h"

/* A missing file is an empty history. `out` starts empty, and is the caller's to free either way.
 */
MUST_CHECK bool history_file_load(const char *path, struct history *out, struct error *err);
/* The project's `root` is noted for whoever looks through the state. */
MUST_CHECK bool history_file_save(const char *path, const char *root, const struct history *history,
                                  struct error *err);

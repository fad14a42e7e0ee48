/* sandbox/paths.h: compares resolved paths, by their text alone. */
#pragma once

#include "base/text.h"

#include <string.h>

/* Whether `path` is `folder` or lies below it. */
static inline bool path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return text_starts_with(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || text_ends_with(folder, "/"));
}

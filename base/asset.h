/* base/asset.h: files that the build puts inside the program (cmake/embed.cmake). */
#pragma once

#include <stddef.h>

/* A table of these ends with a NULL name. A NUL follows the data. */
struct asset {
    const char *name;
    const char *data;
    size_t size;
};

/* NULL if there is none of that name. */
const struct asset *asset_find(const struct asset *table, const char *name);

/* transfer/workspace/overflow.h: when a run makes more files than can be returned, finds the folder
 * to blame, so that the agent's other work still comes back. */
#pragma once

#include "transfer/workspace/scan.h"

/* The folder that holds most of the findings, or "" if none stands out. The caller frees it. */
char *overflow_find_folder(const struct catalog *catalog, const struct scan *scan);

/* The length of the topmost folder above `path` that is new to the peer and whose own path is at
 * least `least` bytes long; that of `path` itself if there is none. */
size_t overflow_new_folder_length(const struct catalog *catalog, const char *path, size_t least);

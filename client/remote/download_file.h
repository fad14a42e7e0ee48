/* client/remote/download_file.h: stores a host's answer in a file, across lost connections.
 * Of a long one that is given up, the project keeps the start for the next command that asks. */
#pragma once

#include "client/remote/remote.h"

MUST_CHECK bool download_file(const struct remote *remote, struct call call, const char *file,
                              struct error *err);
/* The most that a host may make this project store, so that it can't fill the disk. */
MUST_CHECK bool download_room(const struct project *project, uint64_t *out, struct error *err);

/* client/delta/download.h: stores what a host sends, unless it would fill this disk. */
#pragma once

#include "client/remote/remote.h"

MUST_CHECK bool download_file(const struct remote *remote, struct call call, const char *file,
                              struct error *err);
/* Makes the run's edits file, from as few bytes as the host and the project allow. */
MUST_CHECK bool download_edits(const struct remote *remote, const struct run_record *run,
                               const char *file, struct error *err);

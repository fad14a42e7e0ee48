/* client/delta/download.h: stores a run's edits and commits, from as few bytes as will do. */
#pragma once

#include "client/remote/remote.h"

/* Stores `carried`, the base64 that came with a result; or if that is NULL, what `route` gives. */
MUST_CHECK bool download_unless_carried(const struct remote *remote, const char *route,
                                        const json_t *carried, const char *file, struct error *err);
/* Makes the run's edits file, from as few bytes as the host and the project allow. */
MUST_CHECK bool download_edits(const struct remote *remote, const struct run_record *run,
                               const json_t *carried, const char *file, struct error *err);

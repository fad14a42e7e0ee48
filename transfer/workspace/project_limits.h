/* transfer/workspace/project_limits.h: holds a project to the host's limits, and names the one that
 * it breaks. */
#pragma once

#include "policy/limits.h"

/* Files, links and folders. */
MUST_CHECK bool project_limits_check_entries(const struct limits *limits, uint64_t entries,
                                             struct error *err);
MUST_CHECK bool project_limits_check_bytes(const struct limits *limits, uint64_t bytes,
                                           struct error *err);
MUST_CHECK bool project_limits_check_depth(const struct limits *limits, const char *path,
                                           struct error *err);

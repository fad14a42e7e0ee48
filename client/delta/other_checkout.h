/* client/delta/other_checkout.h: finds another checkout of a project that a host already holds, so
 * that only what differs need be sent. It goes by the names and sizes of a sample of the files. */
#pragma once

#include "client/project.h"

/* Looks at the mirrors of that slot in the other projects, and passes over those whose label is
 * `stale`. Leaves `out` alone unless it finds one. */
bool other_checkout_find(const struct project *project, const char *slot,
                         const struct string_list *stale, struct mirror *out);

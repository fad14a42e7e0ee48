/* client/run/local_links.h: makes the links in a run's edits mean here what they did on the host.
 */
#pragma once

#include "client/project.h"
#include "transfer/edits/edits.h"

/* Rewrites `edits` and their file, called `name`, if any link needs it. `host_top` is where the
 * agent saw the project, or NULL if that is not known. */
MUST_CHECK bool local_links_restore(const struct project *project, const char *host_top,
                                    const char *name, struct edits **edits, struct error *err);

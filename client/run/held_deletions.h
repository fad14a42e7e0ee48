/* client/run/held_deletions.h: guards against a host without the feature "safe_moves", which
 * returns a file's deletion even if the file only moved to a path that it omits. */
#pragma once

#include "client/project.h"
#include "transfer/edits/edits.h"

/* For such a host: if it omitted anything, turns into omissions the edits that delete bytes, or put
 * a link in their place, unless those very bytes arrive elsewhere. That replaces `edits` and the
 * `name` of their file. */
MUST_CHECK bool held_deletions_take_out(const struct project *project, char **name,
                                        struct edits **edits, struct error *err);

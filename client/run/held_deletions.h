/* client/run/held_deletions.h: guards against a host without the feature "safe_moves", which
 * returns a file's deletion even if the file only moved to a path that it omits. */
#pragma once

#include "client/project.h"
#include "transfer/edits/edits.h"

/* If such a host omitted anything, turns into omissions the edits that delete bytes, or put a link
 * in their place, unless those very bytes arrive elsewhere. That replaces `edits` and the `name` of
 * their file. The conversation's mirror tells what kind of host it is. */
MUST_CHECK bool held_deletions_take_out(const struct project *project,
                                        struct client_conversation *conversation, char **name,
                                        struct edits **edits, struct error *err);

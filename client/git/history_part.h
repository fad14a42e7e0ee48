/* client/git/history_part.h: writes what a workspace lacks of a checkout's history.
 *
 * A part is lines, an empty line, and a thin pack. After "guestroom-history 1", the lines are "ref
 * OBJECT NAME" ("-" for a ref that is gone), "head REF-OR-COMMIT", "staged TREE" and "shallow
 * COMMIT". Nothing else of the repository goes: no setting, hook, stash, note or reflog. */
#pragma once

#include "client/git/commit_filter.h"
#include "client/git/sent_history.h"

/* Brings `sent` up to date, but for its count of parts. Writes nothing if nothing is new. */
MUST_CHECK bool history_part_write(const struct project *project, struct commit_filter *filter,
                                   struct sent_history *sent, const struct writer *to,
                                   struct error *err);

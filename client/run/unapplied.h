/* client/run/unapplied.h: lets a conversation go on from edits that were never applied.
 * The host keeps its own version of those paths, and the next run's edits are joined to them. */
#pragma once

#include "client/project.h"
#include "client/run/mirror.h"
#include "transfer/edits/edits.h"

/* Whether the workspace still holds each path as the edits left it. */
bool unapplied_is_in(const struct edits *unapplied, const struct mirror *mirror);

/* Notes that it does. */
MUST_CHECK bool unapplied_put_in(const struct edits *unapplied, struct mirror *mirror,
                                 struct error *err);

/* Whether sending or deleting `path` would disturb the edits, which may be NULL. */
bool unapplied_covers(const struct edits *unapplied, const char *path);

/* Tells the user of their own changes that the agent won't see for that reason. */
void unapplied_notify_unseen(const struct project *project, const struct edits *unapplied);

/* Writes, to the file at `path`, the edits that do what `earlier` and then `later` do. */
MUST_CHECK bool unapplied_join(const struct project *project, const struct edits *earlier,
                               const struct edits *later, const char *path, struct error *err);

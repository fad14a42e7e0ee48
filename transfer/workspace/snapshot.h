/* transfer/workspace/snapshot.h: a workspace's files as the peer sent them, whatever has become of
 * the tree, as the end of a commit for `git fast-import --done`. */
#pragma once

#include "transfer/workspace/workspace.h"

/* `unapplied` is a folder of edits files named 1, 2 and so on, or is missing. They are in the
 * workspace but not in the peer's project, so they are taken back. */
MUST_CHECK bool snapshot_write(const struct workspace *workspace, const char *unapplied,
                               const struct writer *to, struct error *err);

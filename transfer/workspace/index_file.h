/* transfer/workspace/index_file.h: saves and loads a workspace's catalog. docs/formats.md lays it
 * out. */
#pragma once

#include "transfer/workspace/workspace_internal.h"

enum index_state { INDEX_MISSING, INDEX_DAMAGED, INDEX_OF_THIS_SERVER, INDEX_OF_ANOTHER_SERVER };

/* Changes the workspace only in the last two cases. A newer version is a failure. */
MUST_CHECK bool index_load(struct workspace *workspace, enum index_state *out, struct error *err);
MUST_CHECK bool index_save(const struct workspace *workspace, struct error *err);
/* How much of the pack the index at `path` describes. Nothing but its head is read. */
MUST_CHECK bool index_read_pack_bytes(const char *path, uint64_t *out);

/* transfer/workspace/compare.h: tells whether a file in the tree still has the bytes that the pack
 * holds. */
#pragma once

#include "transfer/tree/walk.h"
#include "transfer/workspace/workspace_internal.h"

/* In both, what can't be read differs. Safe from any thread. */
bool compare_slice(struct slice bytes, enum file_kind kind, const struct walk_entry *entry);
bool compare_bytes(const struct workspace *workspace, const struct record *record,
                   const struct walk_entry *entry);

/* transfer/edits/merge.h: merges two people's changes to one text, as git does. */
#pragma once

#include "base/buffer.h"

/* No larger file is merged, since all three are held in memory. */
enum { MERGE_MOST = 8 * 1024 * 1024 };

enum merge_outcome { MERGE_CLEAN, MERGE_MARKED, MERGE_NOT_TEXT };

/* Adds the merged text to `out`, with conflict markers in it for MERGE_MARKED. */
enum merge_outcome merge_text(const struct buffer *base, const struct buffer *yours,
                              const struct buffer *agents, struct buffer *out);

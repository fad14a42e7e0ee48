/* transfer/edits/edits_json.h: edits as a run's result lists them, on the host or at the peer. */
#pragma once

#include "base/json.h"
#include "transfer/edits/edits.h"

enum { RESULT_PATCH_MOST = MB };

json_t *edits_json_change(const struct edits *edits, size_t index);
json_t *edits_json_omission(const struct edits *edits, size_t index);
/* Whether a result can hold this patch: it is text, and not too large. */
bool edits_json_takes_patch(const struct buffer *patch);

/* transfer/edits/patch.h: edits as a patch that `git apply` takes. */
#pragma once

#include "transfer/edits/edits.h"

/* Memory does not grow with the size of a file. Stops at the writer's first failure. */
MUST_CHECK bool patch_write(const struct edits *edits, const struct writer *to, struct error *err);
/* Adds one edit's hunks, from "@@" on, unless a patch carries it as binary; *as_text tells. */
MUST_CHECK bool patch_hunks_of(const struct edits *edits, const struct edit *edit,
                               struct buffer *out, bool *as_text, struct error *err);

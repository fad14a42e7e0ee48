/* transfer/edits/patch.h: edits as a patch that `git apply` takes. */
#pragma once

#include "transfer/edits/edits.h"

/* Memory does not grow with the size of a file. Stops at the writer's first failure. */
MUST_CHECK bool patch_write(const struct edits *edits, const struct writer *to, struct error *err);

/* cli/peer/review/stat.h: diff --stat. */
#pragma once

#include "base/json.h"
#include "transfer/edits/edits.h"

/* As git prints it, except that no name is cut short. */
MUST_CHECK bool stat_print(const struct edits *edits, struct error *err);
/* Adds the counts to each of the report's "changes", and their sums as "stat". */
MUST_CHECK bool stat_add_to_json(const struct edits *edits, json_t *report, struct error *err);

/* cli/peer/acp/diffs.h: edits as one tool call that an editor shows. Text files are diffs, up to a
 * size, and all else is put in words. */
#pragma once

#include "cli/peer/acp/view.h"
#include "transfer/edits/edits.h"

#define DIFFS_HAZARDS "**Read these edits**, since they take effect on your machine by themselves:"

/* The call is pending, and its title starts with `lead`. The edits have passed guard_names. */
MUST_CHECK bool diffs_make(const struct view *view, const char *lead, const struct edits *edits,
                           json_t **out, struct error *err);

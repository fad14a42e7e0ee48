/* client/apply/resolve.h: decides what one path becomes, from its base, the edit, and what is
 * there. */
#pragma once

#include "client/apply/plan.h"

/* Fills in the step from `yours` on. `parent` may be NULL where nothing was found. */
MUST_CHECK bool resolve_step(const struct plan *plan, struct step *step, const struct dir *parent,
                             struct edits_writer *journal, struct error *err);

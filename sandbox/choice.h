/* sandbox/choice.h: decides which jail a run gets, or why it gets none. */
#pragma once

#include "sandbox/probe/probe.h"

/* jail_choose as a pure function. */
bool jail_choose_with(const struct sandbox_status *status, const struct policy *policy,
                      struct jail_facts *out, struct error *err);

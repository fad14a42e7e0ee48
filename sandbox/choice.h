/* sandbox/choice.h: decides which jail a run gets, or why it gets none. */
#pragma once

#include "sandbox/probe/probe.h"

/* The facts with all added that a kernel jail enforces under this policy. */
struct jail_facts confined_facts(struct jail_facts facts, const struct policy *policy);

/* jail_choose as a pure function. */
bool jail_choose_with(const struct sandbox_status *status, const struct policy *policy,
                      struct jail_facts *out, struct error *err);

/* A real start has failed with the bare complaint in `err`. Probes again, and adds the cause and
 * the remedy. */
void sandbox_explain_failure(const char *state, struct error *err);

/* server/run/trial.h: runs an agent for the operator, on an empty project, with or without a
 * server. Nothing is stored, logged or counted. */
#pragma once

#include "policy/share.h"
#include "server/store/settings.h"

/* Runs `prompt` as a peer's run would be run; a NULL prompt only asks the program's version.
 * *out is {"answer", "isolation", "blocked": [targets]}. Fails if the agent does. */
MUST_CHECK bool trial_run(struct store *store, const struct share *share,
                          const struct policy *policy, const char *prompt, json_t **out,
                          struct error *err);

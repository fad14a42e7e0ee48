/* server/run/trial.h: runs an agent for the operator, on an empty project, with or without a
 * server. Nothing is stored, logged or counted. */
#pragma once

#include "policy/isolation.h"
#include "policy/share.h"
#include "server/store/settings.h"

struct trial {
    /* Empty where the agent gave none. */
    char *answer;
    struct isolation isolation;
    /* The gateway refused it something. */
    _Atomic bool blocked;
    /* It tried to call its model, which ends a trial. */
    _Atomic bool called_model;
    /* -1 if it was stopped, or never started. */
    int exit_code;
};

#define AUTO_TRIAL AUTO(trial_free)

/* Runs `prompt` as a peer's run would be run; a NULL prompt only asks the program's version.
 * Fails if the agent does. *out starts zeroed. */
MUST_CHECK bool trial_run(struct store *store, const struct share *share,
                          const struct policy *policy, const char *prompt, struct trial *out,
                          struct error *err);
void trial_free(struct trial *trial);

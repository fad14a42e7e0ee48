/* server/sharing/trial_start.h: starts an agent, so that the operator hears of a problem before a
 * peer does. No model is called. */
#pragma once

#include "policy/share.h"
#include "server/store/store.h"

/* Fails if the program does not start. Where runs would be refused for another reason, such as the
 * lack of a jail, it adds a warning instead; *version may then stay NULL.
 * *unfit is set if the program starts, but exits with an error when it is given a run's flags. */
MUST_CHECK bool trial_start_examine(struct store *store, const struct share *share, char **version,
                                    struct string_list *warnings, struct error *unfit,
                                    struct error *err);
/* The same, with an unfit program as a warning: a trial has no network, and may wrong a program. */
MUST_CHECK bool trial_start_agent(struct store *store, const struct share *share, char **version,
                                  struct string_list *warnings, struct error *err);

/* server/sharing/older_policy.h: a run keeps the policy that it began with. This finds the runs
 * that can therefore do more than a new one could. */
#pragma once

#include "server/store/store.h"

/* `runs` holds the operator's summaries of runs under way. *out is [{"id", "peer", "keeps"}], where
 * "keeps" lists what only the older policy gives: "the network", "a time limit of 15 min". */
MUST_CHECK bool older_policy_runs(struct store *store, const json_t *runs, json_t **out,
                                  struct error *err);

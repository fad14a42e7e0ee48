/* server/sharing/overview.h: what is shared, with whom, and who enforces it. */
#pragma once

#include "policy/policy.h"
#include "server/store/store.h"

/* The report that a run under `policy` would get, of an agent whose key is brokered, with
 * "refused": whether such a run is refused for lack of a jail, and "cause" and "remedy" where none
 * works. */
json_t *overview_isolation(struct store *store, const struct policy *policy);

/* As peers_list, each with "today" as spending_to_json gives it, "budgets" as budget_describe does,
 * "expired", the "preset" that holds for it, and what was set for it alone, as "policy" and
 * "limits". */
MUST_CHECK bool overview_peers(struct store *store, json_t **out, struct error *err);

/* {"version", "state", "running", "listen_address", "sharing", "policy", "isolation", "shares",
 * "peers", "budgets": the host's, "draining", "runs": those that are queued or running,
 * "recent_runs": the last few that ended, "pool": as roster_describe gives it}. */
MUST_CHECK bool overview(struct store *store, json_t **out, struct error *err);
/* Appends those that are queued or running on the other hosts of a pool, if it can be asked. */
void overview_add_runs_elsewhere(struct store *store, json_t *runs);

/* As toolchains_describe, for those lent to anybody and those found on this machine. Each has
 * "lent" too, which is true if everyone has it, and "peers", who have it by a setting of their own.
 */
MUST_CHECK bool overview_toolchains(struct store *store, json_t **out, struct error *err);

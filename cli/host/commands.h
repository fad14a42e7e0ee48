/* cli/host/commands.h: the commands of the side that lends, and what they have in common. */
#pragma once

#include "cli/command.h"
#include "server/store/run_summary.h"
#include "server/store/store.h"

extern const struct command serve_command, share_command, unshare_command, invite_command,
    peers_command, revoke_command, policy_command, limit_command, price_command, usage_command,
    status_command, log_command, stop_command, drain_command, doctor_command, settings_command,
    migrate_command;

/* From the flags, or from the environment, which then no longer has it: so call one of these two,
 * once. */
MUST_CHECK bool host_pool_access(const struct invocation *call, struct pool_access *out,
                                 struct error *err);
MUST_CHECK bool host_open(const struct invocation *call, struct store **out, struct error *err);
/* Fails if only one of --cert and --key was given. */
MUST_CHECK bool host_check_pair(const struct invocation *call, struct error *err);
/* Prints {key: value} if --json was given, and returns whether it did. A NULL key prints `value`.
 */
bool host_print_json(const struct invocation *call, const char *key, const json_t *value);

/* One line on a report of overview_isolation, from the present column. */
void host_print_isolation(const json_t *isolation, size_t column);
/* Of one period of budget_describe: "$1.20", or "$1.20 of $5.00". */
char *host_budget_text(const json_t *budget);
/* "$1.20", "~$1.20" or "unpriced". */
struct amount_text host_run_cost_text(const struct run_summary *run);
/* Tables of what overview_peers and shares_list give. */
void host_print_peers(const json_t *peers, size_t indent);
void host_print_shares(const json_t *shares, size_t indent);
/* `share` with no name. */
MUST_CHECK bool host_list_shares(const struct invocation *call, struct store *store,
                                 struct error *err);
void host_warn_if_off(bool sharing);

/* cli/host/reach.h: `reach`, and the parts of its report that `invite` prints too. */
#pragma once

#include "cli/command.h"
#include "server/store/store.h"

extern const struct command reach_command;

/* As reach_status, but gives a way that is starting some time to come up or fail. */
MUST_CHECK bool host_await_reach(struct store *store, json_t **out, struct error *err);
/* The "addresses" and the "advice" of such a status, or of an invitation. */
void host_print_addresses(const json_t *holder);
void host_warn_of_failed_ways(const json_t *status);

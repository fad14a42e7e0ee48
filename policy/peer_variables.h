/* policy/peer_variables.h: which environment variables a peer may give a run.
 * Their values may be the peer's secrets, so no message holds one. */
#pragma once

#include "base/json.h"

/* Of an object of names and values. Refuses what the jail or an agent's provider is steered by. */
MUST_CHECK bool peer_variables_check(const json_t *variables, struct error *err);

/* Adds NAME=VALUE to `passed` for each of the checked variables, or its name to `left_out`.
 * Accepts NULL. */
void peer_variables_select(const json_t *variables, bool shell, struct string_list *passed,
                           struct string_list *left_out);

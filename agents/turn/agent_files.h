/* agents/turn/agent_files.h: what is an agent's own in a home that outlasts its turn: its settings,
 * login and memory. Each turn gets these anew, so that no turn decides what the next one may do. */
#pragma once

#include "agents/agent.h"

/* Also removes any link on the way to them, and follows none. */
MUST_CHECK bool agent_files_remove(const struct agent *agent, const char *home, struct error *err);

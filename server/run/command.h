/* server/run/command.h: runs one of the project's own commands, which are its setup and its check.
 * It gets the run's jail, policy, home and variables, but no model, key or login. */
#pragma once

#include "server/run/execution/execution.h"

/* `asked` is the agent's spec, with the command as its prompt and a room and watcher of its own. */
struct execution_outcome command_run(const struct execution_spec *asked);

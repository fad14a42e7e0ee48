/* server/run/setup.h: runs a project's setup command before its agent, if that is due. */
#pragma once

#include "server/run/execution.h"
#include "server/run/run.h"

/* execution_run for a peer's run: with the workspace's home, the peer's variables and transcript,
 * setup first and the check last. If setup fails, the agent is not started. */
struct execution_outcome setup_and_execute(struct run *run, const struct execution_spec *asked);

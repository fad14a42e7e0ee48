/* server/run/setup.h: runs a project's setup command before its agent, if that is due. */
#pragma once

#include "server/run/execution/execution.h"
#include "server/run/home.h"

/* execution_run for a peer's run: with the workspace's home, the peer's variables and transcript,
 * setup first and the check last. If setup fails, the agent is not started. `home` is opened
 * and closed here, but stays open from turn to turn with a process that is kept. */
struct execution_outcome setup_and_execute(struct run *run, const struct execution_spec *asked,
                                           struct home *home);
bool setup_is_due(const struct run *run, const struct home *home, const char *project);

/* server/run/check.h: has the peer's command judge an agent's edits.
 * It sees the tree as the agent left it, and all that it writes there is thrown away. */
#pragma once

#include "server/run/execution/execution.h"
#include "server/run/home.h"

/* Sets run->check, if the run asks for one and its agent succeeded. `for_agent` has all the time
 * that is spent. The outcome fails only if the run itself is stopped meanwhile, or its tree lost.
 */
void check_edits(struct run *run, const struct home *home, const struct execution_spec *for_agent,
                 struct execution_outcome *outcome);

/* server/run/recorder.h: turns what happens in a peer's run into its events, usage and log lines.
 */
#pragma once

#include "server/run/execution.h"
#include "server/run/run.h"

struct execution_watcher recorder_for(struct run *run);

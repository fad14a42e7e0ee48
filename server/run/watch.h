/* server/run/watch.h: turns what happens in a peer's run into its events, usage and log lines. */
#pragma once

#include "server/run/attempt.h"
#include "server/run/run.h"

struct attempt_watcher watch_run(struct run *run);

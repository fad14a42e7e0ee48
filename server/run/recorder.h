/* server/run/recorder.h: turns what happens in a peer's run into its events, usage and log lines.
 */
#pragma once

#include "server/run/execution/execution.h"
#include "server/run/run.h"

struct execution_watcher recorder_for(struct run *run);

/* Tells the peer a whole sentence, as a "notice" event and in the result's "notices". Any thread
 * may call it until the result is written. A sentence that was told already is dropped. Code below
 * the server emits a "notice" event with a "text" instead, which ends up here. */
void recorder_notice(struct run *run, const char *text);

/* Tells the peer a whole sentence, as a "notice" event and in the result's "notices". A repeat is
 * dropped. Until the agent has started, only the run's own thread may call it, and the event waits.
 * Code below the server emits a "notice" event with a "text" instead, which ends up here. */
void recorder_notice(struct run *run, const char *text);

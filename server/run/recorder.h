/* server/run/recorder.h: turns what happens in a peer's run into its events, usage and log lines.
 */
#pragma once

#include "server/run/execution/execution.h"
#include "server/run/run.h"

struct execution_watcher recorder_for(struct run *run);

/* For a setup, since the watcher does this when the agent starts. */
void recorder_note_running(struct run *run);

/* Tells the peer a whole sentence, as a "notice" event and in the result's "notices". Any thread
 * may call it until the result is written. A repeat is dropped, and the event waits until the agent
 * has started. Code below the server emits a "notice" event with a "text", which ends up here. */
void recorder_notice(struct run *run, const char *text);

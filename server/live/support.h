/* server/live/support.h: finds out whether a turn can be live, before anything is sent to its
 * agent. A program that waits for the end of its input would hold the turn up, so its version is
 * asked first. That is done once for each program, and again when it changes. */
#pragma once

#include "server/run/run.h"

/* `project` is the folder on the host. `stays` if the process is wanted for further turns. */
bool support_is_live(const struct run *run, const char *project, bool stays);

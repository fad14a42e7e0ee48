/* cli/peer/settings.h: a run's settings: the project's file, with the flags over it. */
#pragma once

#include "cli/command.h"
#include "client/git/history_choice.h"
#include "client/project_settings.h"

/* clang-format off */
#define SETTINGS_FLAGS \
    {"env", "NAME=VALUE", "Set a variable for setup and the agent; may be repeated"}, \
    {"fresh", NULL, "Start with a clean workspace and home on the host"}, \
    {"no-setup", NULL, "Leave out the setup of .guestroom.json"}, \
    {"check", "COMMAND", "Judge the run by this shell command, which runs in its jail"}, \
    {"no-check", NULL, "Leave out the check of .guestroom.json"}, \
    {"agree", NULL, "Agree to the present include and history of .guestroom.json"}
/* clang-format on */

/* Warns of what is left out for want of agreement. `history` is the flag's, and may become the
 * file's. */
MUST_CHECK bool settings_for_run(const struct invocation *call, struct project *project,
                                 struct project_settings *out, struct history_choice *history,
                                 struct error *err);

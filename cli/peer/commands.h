/* cli/peer/commands.h: the commands of someone who borrows a host's models. */
#pragma once

#include "cli/command.h"

#define HOST_FLAG                                                                                  \
    { "host", "NAME", "Use this joined host" }

#define AGENT_CHOICES "claude grok cursor devin cline antigravity codex gemini shell"

extern const struct command join_command, hosts_command, models_command, run_command, chat_command,
    acp_command, diff_command, apply_command, undo_command, discard_command, cancel_command,
    say_command, follow_command, runs_command, show_command, get_command, with_command;

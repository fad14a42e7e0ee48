/* agents/turn/project_guard.h: keeps a project's own settings from outranking the host's. */
#pragma once

#include "agents/agent.h"
#include "agents/dialects/transcript.h"
#include "agents/turn/hooks.h"

/* Hides what could start a command if the shell is off, and what the descriptor overrules. The peer
 * is told of both. hooks_restore puts it back. */
MUST_CHECK bool project_guard(const struct agent *agent, const struct policy *policy,
                              struct hooks *hooks, struct transcript *transcript,
                              struct error *err);

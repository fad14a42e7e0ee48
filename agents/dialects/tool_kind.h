/* agents/dialects/tool_kind.h: what an editor needs to know of a tool call. */
#pragma once

#include "base/json.h"

/* One of the Agent Client Protocol's kinds: `given` if that is one, else by the tool's name. */
const char *tool_kind(const char *name, const char *given);
/* The file that a call is about, or NULL. */
const char *tool_path(const json_t *input);

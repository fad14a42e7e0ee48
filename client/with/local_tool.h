/* client/with/local_tool.h: points a local tool at the local proxy, for one start of it.
 * SDKs need only variables. Some agent CLIs pass over those, and get what they need instead;
 * the user's own settings for them are never changed. */
#pragma once

#include "client/remote/host_info.h"
#include "client/with/local_proxy.h"

struct local_tool {
    struct string_list arguments;
    /* NAME=VALUE, over our own environment. */
    struct string_list variables;
    /* A folder of settings that goes with the tool, or NULL. */
    char *scratch;
    /* The API that the tool's own model calls need, if the provider speaks another; else NULL. */
    const char *needs_api;
};

#define AUTO_LOCAL_TOOL AUTO(local_tool_free)

/* `command` ends with NULL. `out` starts zeroed. */
MUST_CHECK bool local_tool_prepare(char *const *command, const struct share_info *provider,
                                   const struct local_proxy *proxy, const char *state,
                                   struct local_tool *out, struct error *err);
void local_tool_free(struct local_tool *tool);

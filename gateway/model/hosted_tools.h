/* gateway/model/hosted_tools.h: tells the tools that a caller runs from those that the provider
 * would run itself: search, fetch, code execution, remote MCP and other models. */
#pragma once

#include "base/string_list.h"
#include "gateway/model/json_span.h"

enum tool_class {
    /* Hosted, for all that we know, and with any model. */
    TOOL_UNKNOWN,
    /* The caller runs it, or it only finds other tools. */
    TOOL_LOCAL,
    TOOL_HOSTED,
    /* Hosted, and charged for by the use. */
    TOOL_SEARCH,
    /* Hosted, and runs a model, which the provider picks unless the tool names one. */
    TOOL_OF_MODEL,
};

enum { TOOL_TYPE_SIZE = 80 };

/* Stores an object's "type": empty if it has none, and no known one if it has two. */
void tool_type_read(struct span object, char type[TOOL_TYPE_SIZE]);
/* For an entry of a list of tools, with the type that it has. */
enum tool_class tool_classify(struct span tool, const char *type);
/* At Google a tool has no type: each of its fields is a tool. */
enum tool_class tool_classify_field(const char *name);
/* For an entry of OpenRouter's "plugins". */
enum tool_class tool_classify_plugin(const char *id);
/* Whether this type shows a hosted tool even where no tool is expected. */
bool tool_type_is_hosted(const char *type);

/* Providers refuse a call that says how to use tools that it does not have. This erases the choice
 * of a removed tool, or all such settings if no tool is left. */
void tool_settings_erase(struct span call, const struct string_list *removed, bool none_left);

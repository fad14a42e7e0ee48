#include "gateway/model/hosted_tools.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/patterns.h"

#define TYPES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Anthropic's, OpenAI's, xAI's and OpenRouter's. */
static const char *const *const types[] = {
    [TOOL_LOCAL] = TYPES("function", "custom", "namespace", "local_shell", "apply_patch",
                         "bash_20*", "text_editor_20*", "computer*", "browser_toolset_*",
                         "memory_*", "wait_*", "tool_search*", "tool_reference", "tool_definition"),
    [TOOL_HOSTED] = TYPES("web_fetch_20*", "code_execution_20*", "code_interpreter", "file_search",
                          "programmatic_tool_calling", "mcp", "mcp_toolset*", "mcp_tool_reference",
                          "openrouter:web_fetch", "openrouter:datetime"),
    [TOOL_SEARCH] = TYPES("web_search", "web_search_20*", "web_search_preview*", "x_search",
                          "openrouter:web_search"),
    [TOOL_OF_MODEL] = TYPES("advisor_20*", "image_generation", "openrouter:advisor",
                            "openrouter:image_generation"),
};

static const struct {
    const char *name;
    enum tool_class class;
} google_tools[] = {
    {"functionDeclarations", TOOL_LOCAL}, {"computerUse", TOOL_LOCAL},
    {"googleSearch", TOOL_SEARCH},        {"googleSearchRetrieval", TOOL_SEARCH},
    {"googleMaps", TOOL_HOSTED},          {"urlContext", TOOL_HOSTED},
    {"codeExecution", TOOL_HOSTED},       {"fileSearch", TOOL_HOSTED},
    {"mcpServers", TOOL_HOSTED},
};

/* The others, such as "fusion" and "auto-router", pick models. */
static const char *const plain_plugins[] = {
    "file-parser", "response-healing", "context-compression", "moderation", NULL,
};

void tool_type_read(struct span object, char type[TOOL_TYPE_SIZE]) {
    type[0] = '\0';
    for (struct json_walk walk = json_walk(object); json_next_named(&walk, "type");) {
        char found[TOOL_TYPE_SIZE];
        if (json_span_is(walk.value, "null"))
            continue;
        json_span_store(walk.value, found, sizeof found);
        bool is_clear = *found && (!*type || text_equal(type, found));
        text_store(type, TOOL_TYPE_SIZE, is_clear ? found : "unclear type");
    }
}

static enum tool_class class_of_type(const char *type) {
    for (enum tool_class class = TOOL_LOCAL; class < COUNT_OF(types); class ++)
        if (patterns_match(types[class], type))
            return class;
    return TOOL_UNKNOWN;
}

/* OpenAI's shell runs at the caller, unless it is given a container. */
static bool is_local_shell(struct span tool) {
    for (struct json_walk walk = json_walk(tool); json_next_named(&walk, "environment");) {
        char type[TOOL_TYPE_SIZE];
        tool_type_read(walk.value, type);
        if (!json_span_is_unset(walk.value) && !text_equal(type, "local"))
            return false;
    }
    return true;
}

enum tool_class tool_classify(struct span tool, const char *type) {
    if (text_equal(type, "shell"))
        return is_local_shell(tool) ? TOOL_LOCAL : TOOL_HOSTED;
    if (*type)
        return class_of_type(type);
    /* Anthropic's own functions have a name and no type. */
    struct json_walk walk = json_walk(tool);
    return json_next_named(&walk, "name") ? TOOL_LOCAL : TOOL_UNKNOWN;
}

enum tool_class tool_classify_field(const char *name) {
    for (size_t i = 0; i < COUNT_OF(google_tools); i++)
        if (text_equal_loosely(name, google_tools[i].name))
            return google_tools[i].class;
    return TOOL_UNKNOWN;
}

enum tool_class tool_classify_plugin(const char *id) {
    if (text_equal(id, "web"))
        return TOOL_SEARCH;
    return patterns_match(plain_plugins, id) ? TOOL_HOSTED : TOOL_UNKNOWN;
}

bool tool_type_is_hosted(const char *type) {
    enum tool_class class = class_of_type(type);
    if (class != TOOL_UNKNOWN)
        return class != TOOL_LOCAL;
    /* Anthropic puts a date on each of its tools, and on no part of a message. */
    const char *end = strrchr(type, '_');
    return text_starts_with(type, "openrouter:") ||
           (text_starts_with(end, "_20") && strspn(end + 1, "0123456789") == strlen("20260101"));
}

static bool is_about_tools(const char *name) {
    return text_equal_loosely(name, "tool_choice") || text_equal_loosely(name, "tool_config") ||
           text_equal_loosely(name, "parallel_tool_calls");
}

/* A choice has a tool's type, or Anthropic's name for it: "web_search" for "web_search_20250305".
 */
static bool chooses_removed_tool(const struct string_list *removed, struct span choice) {
    AUTO_FREE char *type = json_span_text(json_span_get(choice, "type"));
    AUTO_FREE char *name = json_span_text(json_span_get(choice, "name"));
    AUTO_FREE char *dated = text_format("%s_20", name ? name : "");
    for (size_t i = 0; i < removed->count; i++) {
        if (text_equal(removed->items[i], type) || text_starts_with(removed->items[i], dated))
            return true;
    }
    return false;
}

void tool_settings_erase(struct span call, const struct string_list *removed, bool none_left) {
    for (struct json_walk walk = json_walk(call); json_next(&walk);)
        if (is_about_tools(walk.name) && (none_left || chooses_removed_tool(removed, walk.value)))
            json_erase_entry(&walk);
}

#include "gateway/model/hosted_tools.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/json_span.h"
#include "gateway/patterns.h"

enum { MOST_NAMED = 32, MOST_NAME_BYTES = 80 };

/* Anthropic's and OpenAI's types of tool that the caller runs, or that only search other tools. */
static const char *const local_types[] = {
    "function",      "custom",    "namespace", "local_shell",  "apply_patch", "bash_*",
    "text_editor_*", "computer*", "memory_*",  "tool_search*", NULL,
};

/* Fields of the call itself that bring a hosted tool, at Anthropic, OpenAI and their imitators. */
static const char *const hosted_fields[] = {
    "mcp_servers",       "container",     "web_search_options",
    "search_parameters", "enable_search", "plugins",
};

struct sieve {
    enum model_api api;
    struct buffer *out;
    struct string_list *removed;
};

static void copy_object(const struct sieve *sieve, struct span object);

static bool is_named(const struct json_walk *member, const char *name) {
    return text_equal_loosely(member->name, name);
}

static bool is_unset(struct span value) {
    return json_span_is(value, "null") || json_span_is(value, "false") || json_span_is(value, "[]");
}

static void note_removed(const struct sieve *sieve, const char *name) {
    char shown[MOST_NAME_BYTES];
    text_store(shown, sizeof shown, text_is_empty(name) ? "unknown tool" : name);
    if (sieve->removed->count < MOST_NAMED && !string_list_has(sieve->removed, shown))
        string_list_add(sieve->removed, shown);
}

/* OpenAI's shell runs at the caller, unless it is given a container. */
static bool is_local_shell(struct span tool) {
    for (struct json_walk walk = json_walk(tool); json_next_named(&walk, "environment");)
        if (!is_unset(walk.value) && !json_span_is(json_span_get(walk.value, "type"), "\"local\""))
            return false;
    return true;
}

static bool keep_typed_tool(const struct sieve *sieve, struct span tool) {
    bool typed = false;
    for (struct json_walk walk = json_walk(tool); json_next_named(&walk, "type");) {
        if (json_span_is(walk.value, "null"))
            continue;
        AUTO_FREE char *type = json_span_text(walk.value);
        if (text_equal(type, "shell") ? !is_local_shell(tool)
                                      : !patterns_match(local_types, type)) {
            note_removed(sieve, type);
            return false;
        }
        typed = true;
    }
    /* Anthropic's own functions have a name and no type. */
    if (typed || !is_unset(json_span_get(tool, "name")))
        return true;
    note_removed(sieve, NULL);
    return false;
}

static void copy_typed_tool(const struct sieve *sieve, const struct json_walk *item) {
    if (keep_typed_tool(sieve, item->value)) {
        json_copy_label(sieve->out, item);
        copy_object(sieve, item->value);
    }
}

/* At Google a tool has no type: each of its fields is a tool. */
static void copy_google_tool(const struct sieve *sieve, const struct json_walk *item) {
    size_t start = sieve->out->size;
    bool kept = false;
    json_copy_label(sieve->out, item);
    buffer_add_byte(sieve->out, '{');
    for (struct json_walk walk = json_walk(item->value); json_next(&walk);) {
        if (is_named(&walk, "function_declarations") || is_named(&walk, "computer_use")) {
            json_copy_entry(sieve->out, &walk);
            kept = true;
        } else if (!is_unset(walk.value)) {
            note_removed(sieve, walk.name);
        }
    }
    buffer_add_byte(sieve->out, '}');
    if (!kept)
        buffer_resize(sieve->out, start);
}

/* Returns whether any tool is left. Google takes one tool in place of a list. */
static bool copy_tools(const struct sieve *sieve, const struct json_walk *member) {
    void (*copy)(const struct sieve *, const struct json_walk *) =
        sieve->api == API_GOOGLE ? copy_google_tool : copy_typed_tool;
    json_copy_label(sieve->out, member);
    buffer_add_byte(sieve->out, '[');
    size_t start = sieve->out->size;
    if (json_span_is_array(member->value))
        for (struct json_walk walk = json_walk(member->value); json_next(&walk);)
            copy(sieve, &walk);
    else
        copy(sieve, &(struct json_walk){.label = {"", 0}, .value = member->value});
    bool any = sieve->out->size > start;
    buffer_add_byte(sieve->out, ']');
    return any;
}

static bool declares_tools(const struct json_walk *member) {
    return is_named(member, "tools") && !is_unset(member->value);
}

/* For whatever may hold tools of its own: a namespace, an item of the input, a choice of tools. */
static void copy_object(const struct sieve *sieve, struct span object) {
    if (!json_span_is_object(object)) {
        buffer_add(sieve->out, object.data, object.size);
        return;
    }
    buffer_add_byte(sieve->out, '{');
    for (struct json_walk walk = json_walk(object); json_next(&walk);) {
        if (declares_tools(&walk))
            copy_tools(sieve, &walk);
        else
            json_copy_entry(sieve->out, &walk);
    }
    buffer_add_byte(sieve->out, '}');
}

static void copy_history(const struct sieve *sieve, const struct json_walk *member) {
    json_copy_label(sieve->out, member);
    if (!json_span_is_array(member->value)) {
        copy_object(sieve, member->value);
        return;
    }
    buffer_add_byte(sieve->out, '[');
    for (struct json_walk walk = json_walk(member->value); json_next(&walk);) {
        json_copy_label(sieve->out, &walk);
        copy_object(sieve, walk.value);
    }
    buffer_add_byte(sieve->out, ']');
}

static bool is_hosted_field(const struct json_walk *member) {
    for (size_t i = 0; i < COUNT_OF(hosted_fields); i++)
        if (is_named(member, hosted_fields[i]))
            return !is_unset(member->value);
    return false;
}

static bool is_about_tools(const struct json_walk *member) {
    return is_named(member, "tool_choice") || is_named(member, "parallel_tool_calls") ||
           is_named(member, "tool_config");
}

/* A choice has a tool's type, or Anthropic's name for it: "web_search" for "web_search_20250305".
 */
static bool chooses_removed_tool(const struct sieve *sieve, struct span choice) {
    AUTO_FREE char *type = json_span_text(json_span_get(choice, "type"));
    AUTO_FREE char *name = json_span_text(json_span_get(choice, "name"));
    AUTO_FREE char *dated = text_format("%s_20", name ? name : "");
    for (size_t i = 0; i < sieve->removed->count; i++) {
        const char *removed = sieve->removed->items[i];
        if (text_equal(removed, type) || text_starts_with(removed, dated))
            return true;
    }
    return false;
}

/* Providers refuse a call that says how to use tools that it does not have. */
static void copy_tool_settings(const struct sieve *sieve, struct span call) {
    for (struct json_walk walk = json_walk(call); json_next(&walk);)
        if (is_about_tools(&walk) && !chooses_removed_tool(sieve, walk.value)) {
            json_copy_label(sieve->out, &walk);
            copy_object(sieve, walk.value);
        }
}

void hosted_tools_remove(enum model_api api, struct span call, struct buffer *out,
                         struct string_list *removed) {
    const struct sieve sieve = {api, out, removed};
    bool emptied = false;
    buffer_add_byte(out, '{');
    for (struct json_walk walk = json_walk(call); json_next(&walk);) {
        size_t start = out->size;
        if (is_hosted_field(&walk)) {
            note_removed(&sieve, walk.name);
        } else if (declares_tools(&walk)) {
            emptied = !copy_tools(&sieve, &walk);
            if (emptied)
                buffer_resize(out, start);
        } else if (is_named(&walk, "input") || is_named(&walk, "messages")) {
            copy_history(&sieve, &walk);
        } else if (!is_about_tools(&walk)) {
            json_copy_entry(out, &walk);
        }
    }
    if (!emptied)
        copy_tool_settings(&sieve, call);
    buffer_add_byte(out, '}');
}

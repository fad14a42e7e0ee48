/* agents/dialects/codex.c: what `codex exec --json` prints.
 * Its "error" events and items are warnings and retries; only "turn.failed" ends a turn. */
#include "agents/dialects/dialect.h"

static const struct usage_names usage_names = {"input_tokens", "cached_input_tokens",
                                               "cache_write_input_tokens", "output_tokens",
                                               .input_is_total = true};

static bool is_tool(const json_t *item) {
    return event_has(item, "type", "command_execution") || event_has(item, "type", "file_change") ||
           event_has(item, "type", "web_search") || event_has(item, "type", "mcp_tool_call");
}

enum tool_state codex_state_of_end(const json_t *item) {
    if (event_has(item, "status", "declined"))
        return TOOL_DENIED;
    return event_has(item, "status", "failed") ? TOOL_FAILED : TOOL_DONE;
}

static void read_item(struct transcript *transcript, const json_t *item, bool completed) {
    if (is_tool(item)) {
        struct tool_call call = {json_get_text(item, "id"), json_get_text(item, "type"), item,
                                 .output = item};
        transcript_tool(transcript, call, completed ? codex_state_of_end(item) : TOOL_STARTED);
    } else if (event_has(item, "type", "todo_list")) {
        transcript_plan(transcript, json_object_get(item, "items"));
    } else if (completed && event_has(item, "type", "agent_message")) {
        transcript_message(transcript, json_get_text(item, "text"));
    }
}

static void read_event(struct transcript *transcript, const json_t *event) {
    if (event_has(event, "type", "thread.started")) {
        transcript_session(transcript, json_get_text(event, "thread_id"));
    } else if (event_has(event, "type", "item.started") ||
               event_has(event, "type", "item.updated")) {
        read_item(transcript, json_object_get(event, "item"), false);
    } else if (event_has(event, "type", "item.completed")) {
        read_item(transcript, json_object_get(event, "item"), true);
    } else if (event_has(event, "type", "turn.completed")) {
        transcript_usage(transcript, json_object_get(event, "usage"), usage_names);
        transcript_succeed(transcript, NULL);
    } else if (event_has(event, "type", "turn.failed")) {
        transcript_fail(transcript, json_get_text(json_object_get(event, "error"), "message"));
    }
}

const struct dialect dialect_codex = {.name = "codex", .read_event = read_event};

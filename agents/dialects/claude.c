/* agents/dialects/claude.c: Claude Code's stream-json, which Grok speaks too. */
#include "agents/dialects/dialect.h"

#include "base/text.h"

static const struct usage_names usage_names = {"input_tokens", "cache_read_input_tokens",
                                               "cache_creation_input_tokens", "output_tokens",
                                               .input_is_total = false};

static enum tool_state state_of_result(const json_t *block) {
    if (!json_get_flag(block, "is_error"))
        return TOOL_DONE;
    const char *content = json_get_text(block, "content");
    bool is_off = content && (strstr(content, "No such tool") || strstr(content, "Tool not found"));
    return is_off ? TOOL_DENIED : TOOL_FAILED;
}

static void read_block(struct transcript *transcript, const json_t *message, const json_t *block,
                       bool is_speech) {
    if (event_has(block, "type", "text") && is_speech) {
        transcript_streamed_message(transcript, json_get_text(message, "id"),
                                    json_get_text(block, "text"));
    } else if (event_has(block, "type", "tool_use")) {
        struct tool_call call = {json_get_text(block, "id"), json_get_text(block, "name"),
                                 .input = json_object_get(block, "input")};
        transcript_tool(transcript, call, TOOL_STARTED);
    } else if (event_has(block, "type", "tool_result")) {
        struct tool_call call = {.id = json_get_text(block, "tool_use_id"),
                                 .output = json_object_get(block, "content")};
        transcript_tool(transcript, call, state_of_result(block));
    }
}

static void read_message(struct transcript *transcript, const json_t *event) {
    const json_t *message = json_object_get(event, "message");
    /* An API error is dressed as a message, and the result repeats it. */
    bool is_speech =
        event_has(event, "type", "assistant") && !event_has(message, "model", "<synthetic>");
    const json_t *blocks = json_object_get(message, "content");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        read_block(transcript, message, json_array_get(blocks, i), is_speech);
}

static void read_result(struct transcript *transcript, const json_t *event) {
    const json_t *denials = json_object_get(event, "permission_denials");
    for (size_t i = 0; i < json_array_size(denials); i++) {
        const json_t *denial = json_array_get(denials, i);
        struct tool_call call = {json_get_text(denial, "tool_use_id"),
                                 json_get_text(denial, "tool_name"),
                                 .input = json_object_get(denial, "tool_input")};
        transcript_tool(transcript, call, TOOL_DENIED);
    }
    transcript_usage(transcript, json_object_get(event, "usage"), usage_names);

    /* The subtype is "success" even after a 401. */
    const char *subtype = json_get_text(event, "subtype");
    const char *text = json_get_text(event, "result");
    if (!json_get_flag(event, "is_error") && !text_starts_with(subtype, "error")) {
        transcript_succeed(transcript, text);
        return;
    }
    const char *error = json_string_value(json_array_get(json_object_get(event, "errors"), 0));
    transcript_fail(transcript, !text_is_empty(text) ? text : error ? error : subtype);
}

/* When background work ends, the agent takes another turn, which gives a result of its own. */
static void read_init(struct transcript *transcript, const json_t *event) {
    transcript->verdict = VERDICT_NONE;
    if (!event_has(event, "model", "unknown"))
        transcript_model(transcript, json_get_text(event, "model"));
}

static void read_piece(struct transcript *transcript, const json_t *event) {
    const json_t *delta = json_object_get(json_object_get(event, "event"), "delta");
    if (json_get_text(event, "parent_tool_use_id"))
        return;
    transcript_thought(transcript, json_get_text(delta, "thinking"));
    transcript_stream(transcript, json_get_text(event, "api_message_id"),
                      json_get_text(delta, "text"));
}

static void read_event(struct transcript *transcript, const json_t *event) {
    transcript_session(transcript, json_get_text(event, "session_id"));
    if (event_has(event, "subtype", "init"))
        read_init(transcript, event);
    else if (event_has(event, "subtype", "background_tasks_changed"))
        transcript_count_tasks(transcript, json_array_size(json_object_get(event, "tasks")));
    else if (event_has(event, "type", "stream_event"))
        read_piece(transcript, event);
    else if (event_has(event, "type", "assistant") || event_has(event, "type", "user"))
        read_message(transcript, event);
    else if (event_has(event, "type", "result"))
        read_result(transcript, event);
}

const struct dialect dialect_claude = {.name = "claude", .read_event = read_event};

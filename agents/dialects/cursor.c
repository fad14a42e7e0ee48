/* agents/dialects/cursor.c: Cursor's stream-json, as its documentation has it. */
#include "agents/dialects/dialect.h"

#include "base/text.h"

static const struct usage_names usage_names = {"inputTokens", "cacheReadTokens", "cacheWriteTokens",
                                               "outputTokens", .input_is_total = false};

static enum tool_state state_of_result(const json_t *result) {
    if (!result || json_object_get(result, "success"))
        return TOOL_DONE;
    bool denied = json_object_get(result, "rejected") ||
                  json_object_get(result, "permissionDenied") ||
                  json_object_get(result, "writePermissionDenied");
    return denied ? TOOL_DENIED : TOOL_FAILED;
}

/* The call sits under a key that names the tool: "writeToolCall", or "function" for the rest. */
static void read_tool_call(struct transcript *transcript, const json_t *event) {
    const char *key = NULL;
    json_t *body = NULL;
    json_object_foreach (json_object_get(event, "tool_call"), key, body) {
        bool is_named = text_ends_with(key, "ToolCall");
        if (!is_named && !text_equal(key, "function"))
            continue;
        AUTO_FREE char *name = is_named ? text_copy_part(key, strlen(key) - strlen("ToolCall"))
                                        : text_copy(json_get_text(body, "name"));
        struct tool_call call = {json_get_text(event, "call_id"), name,
                                 json_object_get(body, is_named ? "args" : "arguments"),
                                 .output = json_object_get(body, "result")};
        transcript_tool(transcript, call,
                        event_has(event, "subtype", "started")
                            ? TOOL_STARTED
                            : state_of_result(json_object_get(body, "result")));
    }
}

static void read_message(struct transcript *transcript, const json_t *message) {
    const json_t *blocks = json_object_get(message, "content");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        transcript_text(transcript, json_get_text(json_array_get(blocks, i), "text"));
    transcript_end_message(transcript);
}

static void read_result(struct transcript *transcript, const json_t *event) {
    transcript_usage(transcript, json_object_get(event, "usage"), usage_names);
    /* "result" runs all messages together, so the last one is the better answer. */
    const char *text = json_get_text(event, "result");
    if (json_get_flag(event, "is_error") || !event_has(event, "subtype", "success"))
        transcript_fail(transcript, text);
    else
        transcript_succeed(transcript, transcript->active ? NULL : text);
}

static void read_event(struct transcript *transcript, const json_t *event) {
    transcript_session(transcript, json_get_text(event, "session_id"));
    if (event_has(event, "type", "system"))
        transcript_model(transcript, json_get_text(event, "model"));
    else if (event_has(event, "type", "assistant"))
        read_message(transcript, json_object_get(event, "message"));
    else if (event_has(event, "type", "tool_call"))
        read_tool_call(transcript, event);
    else if (event_has(event, "type", "result"))
        read_result(transcript, event);
}

const struct dialect dialect_cursor = {.name = "cursor", .read_event = read_event};

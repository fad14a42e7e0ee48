/* agents/dialects/cline.c: what `cline --json` prints. */
#include "agents/dialects/dialect.h"

static const struct usage_names usage_names = {"inputTokens", "cacheReadTokens", "cacheWriteTokens",
                                               "outputTokens", .input_is_total = true};

/* A tool that takes several items gives one outcome for each. */
static bool has_failure(const json_t *output) {
    for (size_t i = 0; i < json_array_size(output); i++)
        if (has_failure(json_array_get(output, i)))
            return true;
    const json_t *success = json_object_get(output, "success");
    return json_is_false(success);
}

static enum tool_state state_of_end(const json_t *event) {
    const json_t *output = json_object_get(event, "output");
    const char *error = json_get_text(output, "error");
    if (error && strstr(error, "unavailable tool"))
        return TOOL_DENIED;
    return error || json_get_text(event, "error") || has_failure(output) ? TOOL_FAILED : TOOL_DONE;
}

static void read_content(struct transcript *transcript, const json_t *event) {
    bool starts = event_has(event, "type", "content_start");
    if (!starts && !event_has(event, "type", "content_end"))
        return;
    if (event_has(event, "contentType", "tool")) {
        struct tool_call call = {json_get_text(event, "toolCallId"),
                                 json_get_text(event, "toolName"), json_object_get(event, "input"),
                                 .output = event};
        transcript_tool(transcript, call, starts ? TOOL_STARTED : state_of_end(event));
    } else if (event_has(event, "contentType", "text") && starts) {
        /* Each piece of a message is a start of its own. */
        transcript_text(transcript, json_get_text(event, "text"));
    } else if (event_has(event, "contentType", "text")) {
        transcript_end_message(transcript);
    }
}

static void read_result(struct transcript *transcript, const json_t *event) {
    transcript_model(transcript, json_get_text(json_object_get(event, "model"), "id"));
    transcript_usage(transcript, json_object_get(event, "usage"), usage_names);
    const char *text = json_get_text(event, "text");
    if (event_has(event, "finishReason", "completed"))
        transcript_succeed(transcript, text);
    else if (event_has(event, "finishReason", "error"))
        transcript_fail(transcript, text);
    else
        transcript_fail(transcript, json_get_text(event, "finishReason"));
}

static void read_event(struct transcript *transcript, const json_t *event) {
    if (event_has(event, "type", "agent_event"))
        read_content(transcript, json_object_get(event, "event"));
    else if (event_has(event, "type", "run_result"))
        read_result(transcript, event);
}

const struct dialect dialect_cline = {.name = "cline", .read_event = read_event};

/* agents/dialects/gemini.c: Gemini CLI's stream-json. */
#include "agents/dialects/dialect.h"

static const struct usage_names usage_names = {"input_tokens", "cached", NULL, "output_tokens",
                                               .input_is_total = true};

static enum tool_state state_of_result(const json_t *event) {
    if (event_has(event, "status", "success"))
        return TOOL_DONE;
    const json_t *error = json_object_get(event, "error");
    bool denied = event_has(error, "type", "tool_not_registered") ||
                  event_has(error, "type", "policy_violation");
    return denied ? TOOL_DENIED : TOOL_FAILED;
}

static void read_result(struct transcript *transcript, const json_t *event) {
    transcript_usage(transcript, json_object_get(event, "stats"), usage_names);
    if (event_has(event, "status", "success"))
        transcript_succeed(transcript, NULL);
    else
        transcript_fail(transcript, json_get_text(json_object_get(event, "error"), "message"));
}

static void read_event(struct transcript *transcript, const json_t *event) {
    const json_t *output = json_object_get(event, "output");
    struct tool_call call = {json_get_text(event, "tool_id"), json_get_text(event, "tool_name"),
                             json_object_get(event, "parameters"),
                             .output = output ? output : json_object_get(event, "error")};
    if (event_has(event, "type", "init")) {
        transcript_session(transcript, json_get_text(event, "session_id"));
        transcript_model(transcript, json_get_text(event, "model"));
    } else if (event_has(event, "type", "message") && event_has(event, "role", "assistant")) {
        transcript_text(transcript, json_get_text(event, "content"));
    } else if (event_has(event, "type", "tool_use")) {
        transcript_tool(transcript, call, TOOL_STARTED);
    } else if (event_has(event, "type", "tool_result")) {
        transcript_tool(transcript, call, state_of_result(event));
    } else if (event_has(event, "type", "result")) {
        read_result(transcript, event);
    }
}

const struct dialect dialect_gemini = {.name = "gemini", .read_event = read_event};

/* agents/dialects/antigravity.c: Antigravity's stream-json, as others have recorded it.
 * "event" names the kind, and the payload sits under a key of that name. */
#include "agents/dialects/dialect.h"

#include "base/text.h"

static const struct usage_names usage_names = {"input_tokens", "cache_read_tokens", NULL,
                                               "output_tokens", .input_is_total = false};

static void read_step(struct transcript *transcript, const json_t *step) {
    bool is_active = event_has(step, "state", "ACTIVE");
    if (event_has(step, "step_type", "agent_response")) {
        transcript_text(transcript, json_get_text(step, "text_delta"));
        if (!is_active)
            transcript_end_message(transcript);
    } else if (event_has(step, "step_type", "tool")) {
        AUTO_FREE char *id =
            text_format("step-%.0f", json_number_value(json_object_get(step, "step_index")));
        const json_t *info = json_object_get(step, "tool_info");
        struct tool_call call = {id, json_get_text(step, "tool_name"),
                                 json_object_get(info, "parameters"), .output = info};
        enum tool_state end = event_has(step, "state", "DONE") ? TOOL_DONE : TOOL_FAILED;
        transcript_tool(transcript, call, is_active ? TOOL_STARTED : end);
    }
}

static void read_result(struct transcript *transcript, const json_t *result) {
    const json_t *denials = json_object_get(result, "denied_actions");
    for (size_t i = 0; i < json_array_size(denials); i++) {
        const json_t *denial = json_array_get(denials, i);
        AUTO_FREE char *id = text_format("denied-%zu", i);
        const char *name = json_string_value(denial);
        struct tool_call call = {id, name ? name : json_get_text(denial, "action"),
                                 .input = denial};
        transcript_tool(transcript, call, TOOL_DENIED);
    }
    transcript_usage(transcript, json_object_get(result, "usage"), usage_names);

    const char *error = json_get_text(result, "error");
    if (event_has(result, "status", "SUCCESS"))
        transcript_succeed(transcript, json_get_text(result, "response"));
    else
        transcript_fail(transcript, text_is_empty(error) ? json_get_text(result, "status") : error);
}

static void read_event(struct transcript *transcript, const json_t *event) {
    transcript_session(transcript, json_get_text(event, "conversation_id"));
    if (event_has(event, "event", "step_update"))
        read_step(transcript, json_object_get(event, "step_update"));
    else if (event_has(event, "event", "result"))
        read_result(transcript, json_object_get(event, "result"));
}

const struct dialect dialect_antigravity = {.name = "antigravity", .read_event = read_event};

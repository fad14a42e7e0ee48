/* agents/dialects/devin.c: Devin prints only its answer; the rest is in the file of --export. */
#include "agents/dialects/dialect.h"

static const struct usage_names usage_names = {"total_prompt_tokens", "total_cached_tokens", NULL,
                                               "total_completion_tokens", .input_is_total = true};

/* A result names its call, unless the step made only one. */
static const json_t *output_of(const json_t *step, const char *id) {
    const json_t *results = json_object_get(json_object_get(step, "observation"), "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (event_has(json_array_get(results, i), "source_call_id", id))
            return json_array_get(results, i);
    return json_array_size(json_object_get(step, "tool_calls")) == 1 ? results : NULL;
}

static void read_step(struct transcript *transcript, const json_t *step) {
    const json_t *calls = json_object_get(step, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *made = json_array_get(calls, i);
        struct tool_call call = {json_get_text(made, "tool_call_id"),
                                 json_get_text(made, "function_name"),
                                 json_object_get(made, "arguments"),
                                 .output = output_of(step, json_get_text(made, "tool_call_id"))};
        transcript_tool(transcript, call, TOOL_DONE);
    }
}

static void read_report(struct transcript *transcript, const json_t *report) {
    transcript_session(transcript, json_get_text(report, "session_id"));
    transcript_model(transcript, json_get_text(json_object_get(report, "agent"), "model_name"));
    transcript_usage(transcript, json_object_get(report, "final_metrics"), usage_names);
    const json_t *steps = json_object_get(report, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        read_step(transcript, json_array_get(steps, i));
}

const struct dialect dialect_devin = {
    .name = "devin",
    .report = "export.json",
    .read_report = read_report,
};

#include "gateway/model/call_fields.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/json_span.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const names_by_role[] = {
    /* The commonest, so that they are found at once, and two that end as lists of tools do. */
    [FIELD_PLAIN] =
        NAMES("type", "content", "role", "text", "id", "name", "allowed_tools", "exclude_tools"),
    [FIELD_DATA] =
        NAMES("input_schema", "input_examples", "output_schema", "schema", "json_schema",
              "parametersJsonSchema", "responseSchema", "responseJsonSchema", "guided_json",
              "structured_outputs", "arguments", "args", "response", "metadata", "client_metadata",
              "partMetadata", "labels", "trace", "variables", "attributes", "annotations", "env",
              "headers", "logit_bias", "chat_template_kwargs", "caller", "trigger", "filters",
              "classifier_context"),
    [FIELD_PARAMETERS] = NAMES("parameters"),
    [FIELD_INPUT] = NAMES("input"),
    [FIELD_HOP] = NAMES("from", "to"),
    [FIELD_SETTING] = NAMES("tool_choice", "edits"),
    [FIELD_MODELS] = NAMES("model", "models", "model_id", "model_name", "fallbacks"),
    [FIELD_TOOLS] = NAMES("tools"),
    [FIELD_PLUGINS] = NAMES("plugins"),
    [FIELD_TOOL] = NAMES("definition"),
    [FIELD_HOSTED] = NAMES("mcp_servers", "container"),
    [FIELD_SEARCH] = NAMES("web_search_options", "search_parameters", "enable_search"),
    [FIELD_STORED] = NAMES("preset", "cachedContent"),
};

/* For names such as "analysis_models" and "judgeModel", in lower case. */
static const struct {
    const char *ending;
    enum field_role role;
} endings[] = {
    {"model", FIELD_MODELS},
    {"models", FIELD_MODELS},
    {"tool", FIELD_TOOL},
    {"tools", FIELD_TOOLS},
};

/* What may stand at the top of a call. Only those with a role above can bring a model or a tool. */
static const char *const *const known_fields[] = {
    /* Anthropic */
    NAMES("model", "tools", "tool_choice", "fallbacks", "mcp_servers", "container", "metadata",
          "billing_policy", "cache_control", "compaction", "context_management", "diagnostics",
          "fallback_credit_token", "inference_geo", "max_tokens", "messages", "output_config",
          "output_format", "resumption", "server_timeout_minutes", "service_tier", "speed",
          "stop_sequences", "stream", "system", "temperature", "thinking", "thread", "top_k",
          "top_p"),
    /* OpenAI */
    NAMES("input", "logit_bias", "client_metadata", "web_search_options", "audio", "background",
          "best_of", "conversation", "dimensions", "echo", "encoding_format", "frequency_penalty",
          "function_call", "functions", "include", "instructions", "logprobs",
          "max_completion_tokens", "max_output_tokens", "max_tool_calls", "modalities",
          "moderation", "multi_agent", "n", "parallel_tool_calls", "personality", "prediction",
          "presence_penalty", "previous_response_id", "prompt", "prompt_cache_key",
          "prompt_cache_options", "prompt_cache_retention", "reasoning", "reasoning_effort",
          "response_format", "safety_identifier", "seed", "stop", "store", "stream_options",
          "suffix", "text", "top_logprobs", "truncation", "user", "verbosity"),
    /* Claude Code and Codex */
    NAMES("context_hint", "safeguards", "access_programs", "request_country"),
    /* Google */
    NAMES("cachedContent", "labels", "content", "contents", "continuationToken",
          "generateContentRequest", "generationConfig", "outputDimensionality", "requests",
          "safetySettings", "systemInstruction", "taskType", "title", "toolConfig"),
    /* OpenRouter, xAI, Qwen, and servers that people run themselves */
    NAMES("models", "plugins", "preset", "trace", "search_parameters", "enable_search",
          "chat_template_kwargs", "guided_json", "json_schema", "structured_outputs",
          "add_generation_prompt", "cache_prompt", "continue_final_message", "debug",
          "enable_thinking", "grammar", "guided_choice", "guided_grammar", "guided_regex",
          "ignore_eos", "image_config", "include_reasoning", "input_type", "keep_alive", "options",
          "provider", "reasoning_format", "route", "samplers", "session_id", "skip_special_tokens",
          "stop_token_ids", "think", "transforms", "usage"),
};

static bool has_name(const char *const *names, const char *name) {
    for (; *names; names++)
        if (json_name_is(name, *names))
            return true;
    return false;
}

enum field_role call_field_role(const char *name) {
    for (enum field_role role = 0; role < COUNT_OF(names_by_role); role++)
        if (has_name(names_by_role[role], name))
            return role;
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i].ending);
        if (length >= size && text_equal_any_case(name + length - size, endings[i].ending))
            return endings[i].role;
    }
    return FIELD_PLAIN;
}

bool call_field_is_known(const char *name) {
    for (size_t i = 0; i < COUNT_OF(known_fields); i++)
        if (has_name(known_fields[i], name))
            return true;
    return false;
}

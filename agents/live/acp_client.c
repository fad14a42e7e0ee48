/* agents/live/acp_client.c: the Agent Client Protocol, version 1, as its client. The agent is
 * offered no files, no terminal and no MCP servers: it has only what its jail gives it. */
#include "agents/dialects/tool_output.h"
#include "agents/live/acp_grok.h"
#include "agents/live/protocols.h"
#include "agents/live/rpc.h"

enum { VERSION = 1 };

static const struct usage_names usage_names = {
    "inputTokens", "cachedReadTokens", "cachedWriteTokens", "outputTokens", .input_is_total = true};

static void greet(struct dialogue *dialogue) {
    rpc_call(dialogue, "initialize",
             json_pack("{si s{} s{ss ss}}", "protocolVersion", VERSION, "clientCapabilities",
                       "clientInfo", "name", "guestroom", "version", GUESTROOM_VERSION),
             NULL);
}

static void open_session(struct dialogue *dialogue, const json_t *result) {
    const char *session = dialogue->spec.session;
    if (json_number_value(json_object_get(result, "protocolVersion")) != VERSION) {
        dialogue_fail(dialogue, "it speaks another version of the Agent Client Protocol");
        return;
    }
    rpc_call(dialogue, session ? "session/load" : "session/new",
             json_pack("{so s[] ss*}", "cwd", json_text(dialogue->transcript->project),
                       "mcpServers", "sessionId", session),
             NULL);
}

static void prompt(struct dialogue *dialogue, json_t *message) {
    json_t *content = json_object_get(message, "content");
    dialogue_take_now(dialogue, message);
    rpc_call(dialogue, "session/prompt",
             json_pack("{ss sO so}", "sessionId", dialogue->transcript->session, "prompt", content,
                       "_meta", acp_grok_prompt_meta(content)),
             NULL);
}

static bool interrupt(struct dialogue *dialogue) {
    rpc_notify(dialogue, "session/cancel",
               json_pack("{ss}", "sessionId", dialogue->transcript->session));
    return true;
}

/* The protocol gives a tool no name. Cline's titles, and Gemini's ids, begin with one. */
static char *name_of(const json_t *update) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    const char *id = json_get_text(update, "toolCallId");
    const char *title = json_get_text(update, "title");
    const char *end = id ? strstr(id, "__") : NULL;
    size_t length = title ? strspn(title, letters) : 0;
    if (end)
        return text_copy_part(id, (size_t)(end - id));
    if (length > 0 && (title[length] == '\0' || title[length] == ':'))
        return text_copy_part(title, length);
    const char *kind = json_get_text(update, "kind");
    return text_copy(kind ? kind : "tool");
}

static void report_tool(struct transcript *transcript, const json_t *update,
                        enum tool_state state) {
    const char *id = json_get_text(update, "toolCallId");
    bool is_known = id && json_object_get(transcript->tools, id);
    const json_t *input = json_object_get(update, "rawInput");
    const json_t *places = json_object_get(update, "locations");
    if (!input)
        input = json_array_size(places) > 0 ? places : json_object_get(update, "title");
    const json_t *content = json_object_get(update, "content");
    const json_t *output =
        json_array_size(content) > 0 ? content : json_object_get(update, "rawOutput");
    AUTO_FREE char *name = is_known ? NULL : name_of(update);
    AUTO_FREE char *said =
        state == TOOL_FAILED ? tool_output_text(output, transcript->redactor.secrets) : NULL;
    if (said && (strstr(said, "Tool not found") || strstr(said, "unavailable tool") ||
                 strstr(said, "denied by policy")))
        state = TOOL_DENIED;
    transcript_tool(transcript,
                    (struct tool_call){id, name, is_known ? NULL : input, output,
                                       json_get_text(update, "kind")},
                    state);
}

static void read_tool(struct transcript *transcript, const json_t *update) {
    bool is_done = event_has(update, "status", "completed");
    bool has_failed = event_has(update, "status", "failed");
    report_tool(transcript, update, is_done ? TOOL_DONE : has_failed ? TOOL_FAILED : TOOL_STARTED);
}

static void answer(struct dialogue *dialogue, const json_t *request, const json_t *answers) {
    if (acp_grok_answer(dialogue, request, answers))
        return;
    const json_t *params = json_object_get(request, "params");
    const json_t *options = json_object_get(params, "options");
    bool permits = dialogue_permits(answers);
    const char *chosen = NULL;
    for (size_t i = 0; i < json_array_size(options) && !dialogue->is_interrupted; i++)
        if (event_has(json_array_get(options, i), "kind", permits ? "allow_once" : "reject_once"))
            chosen = json_get_text(json_array_get(options, i), "optionId");
    if (!permits && !dialogue->is_interrupted)
        report_tool(dialogue->transcript, json_object_get(params, "toolCall"), TOOL_DENIED);
    rpc_respond(dialogue, request,
                json_pack("{s{ss ss*}}", "outcome", "outcome", chosen ? "selected" : "cancelled",
                          "optionId", chosen));
}

static void read_permission_request(struct dialogue *dialogue, const json_t *request) {
    const char *title =
        json_get_text(json_object_get(json_object_get(request, "params"), "toolCall"), "title");
    AUTO_FREE char *what = text_format("Allow this? %s", title ? title : "A tool call");
    dialogue_ask_permission(dialogue, request, what);
}

static void read_update(struct transcript *transcript, const json_t *update) {
    const char *kind = json_get_text(update, "sessionUpdate");
    if (text_equal(kind, "agent_message_chunk"))
        transcript_text(transcript, json_get_text(json_object_get(update, "content"), "text"));
    else if (text_equal(kind, "agent_thought_chunk"))
        transcript_thought(transcript, json_get_text(json_object_get(update, "content"), "text"));
    else if (text_equal(kind, "tool_call") || text_equal(kind, "tool_call_update"))
        read_tool(transcript, update);
    else if (text_equal(kind, "plan"))
        transcript_plan(transcript, json_object_get(update, "entries"));
    /* It follows each model call, and is all that parts two messages with no tool call between. */
    else if (text_equal(kind, "usage_update"))
        transcript_end_message(transcript);
}

/* Cline heeds no flag or setting for its model in this mode. Returns whether a call was made. */
static bool choose_model(struct dialogue *dialogue, const json_t *options) {
    const char *model = dialogue->spec.model;
    for (size_t i = 0; model && i < json_array_size(options); i++) {
        const json_t *option = json_array_get(options, i);
        if (!event_has(option, "id", "model") || event_has(option, "currentValue", model))
            continue;
        rpc_call(dialogue, "session/set_config_option",
                 json_pack("{ss ss ss}", "sessionId", dialogue->transcript->session, "configId",
                           "model", "value", model),
                 NULL);
        return true;
    }
    return false;
}

static void read_session(struct dialogue *dialogue, const json_t *result) {
    struct transcript *transcript = dialogue->transcript;
    const char *session = dialogue->spec.session;
    transcript_session(transcript, session ? session : json_get_text(result, "sessionId"));
    if (!transcript->session) {
        dialogue_fail(dialogue, "it named no session");
    } else if (!choose_model(dialogue, json_object_get(result, "configOptions"))) {
        transcript_model(transcript,
                         json_get_text(json_object_get(result, "models"), "currentModelId"));
        dialogue->is_open = dialogue->is_understood = true;
    }
}

static void read_end(struct dialogue *dialogue, const json_t *result) {
    struct transcript *transcript = dialogue->transcript;
    const json_t *usage = json_object_get(result, "usage");
    transcript_usage(transcript,
                     usage ? usage : json_object_get(json_object_get(result, "_meta"), "usage"),
                     usage_names);
    if (event_has(result, "stopReason", "end_turn"))
        transcript_succeed(transcript, NULL);
    else
        transcript_fail(transcript, json_get_text(result, "stopReason"));
    dialogue->is_busy = false;
}

static void read_reply(struct dialogue *dialogue, const json_t *call, const json_t *reply) {
    AUTO_FREE char *error = rpc_error(reply);
    const json_t *result = json_object_get(reply, "result");
    dialogue_withdraw(dialogue, NULL, NULL);
    if (error)
        dialogue_fail(dialogue, error);
    else if (event_has(call, "method", "initialize"))
        open_session(dialogue, result);
    else if (event_has(call, "method", "session/prompt"))
        read_end(dialogue, result);
    else if (event_has(call, "method", "session/set_config_option"))
        dialogue->is_open = dialogue->is_understood = true;
    else
        read_session(dialogue, result);
}

static void read_line(struct dialogue *dialogue, const json_t *message) {
    AUTO_JSON json_t *call = rpc_take_call(dialogue, message);
    const json_t *params = json_object_get(message, "params");
    if (call)
        read_reply(dialogue, call, message);
    else if (event_has(message, "method", "session/request_permission"))
        read_permission_request(dialogue, message);
    else if (acp_grok_read(dialogue, message))
        return;
    else if (json_object_get(message, "id"))
        rpc_refuse(dialogue, message);
    /* The session is not known until it is open, so what session/load replays is passed over. */
    else if (event_has(params, "sessionId", dialogue->transcript->session))
        read_update(dialogue->transcript, json_object_get(params, "update"));
}

const struct protocol protocol_acp = {"acp", greet, read_line, prompt, NULL, interrupt, answer};

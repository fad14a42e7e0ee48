/* agents/live/codex_server.c: Codex's app-server. */
#include "agents/live/protocols.h"
#include "agents/live/rpc.h"
#include "base/memory.h"

static const struct usage_names usage_names = {"inputTokens", "cachedInputTokens",
                                               "cacheWriteInputTokens", "outputTokens",
                                               .input_is_total = true};

static void greet(struct dialogue *dialogue) {
    rpc_call(dialogue, "initialize",
             json_pack("{s{ss ss} s{sb s[s]}}", "clientInfo", "name", "guestroom", "version",
                       GUESTROOM_VERSION, "capabilities", "experimentalApi", true,
                       "optOutNotificationMethods", "turn/diff/updated"),
             NULL);
}

/* These are `codex exec`'s flags for no approvals, no sandbox of its own, and trusted hooks. */
static void open_thread(struct dialogue *dialogue) {
    const struct dialogue_spec *spec = &dialogue->spec;
    json_t *params =
        json_pack("{so ss* ss ss s{sb}}", "cwd", json_text(dialogue->transcript->project), "model",
                  spec->model, "approvalPolicy", "never", "sandbox", "danger-full-access", "config",
                  "bypass_hook_trust", true);
    if (spec->session)
        json_object_update_new(params, json_pack("{so sb}", "threadId", json_text(spec->session),
                                                 "excludeTurns", true));
    rpc_notify(dialogue, "initialized", NULL);
    rpc_call(dialogue, spec->session ? "thread/resume" : "thread/start", params, NULL);
}

static json_t *params_with(const struct dialogue *dialogue, json_t *message) {
    return json_pack("{ss sO sO}", "threadId", dialogue->transcript->session, "input",
                     json_object_get(message, "content"), "clientUserMessageId",
                     json_object_get(message, "id"));
}

static void prompt(struct dialogue *dialogue, json_t *message) {
    json_t *params = params_with(dialogue, message);
    if (dialogue->spec.effort)
        json_object_set_new(params, "effort", json_text(dialogue->spec.effort));
    dialogue->turn_refuses_steering = false;
    dialogue_take_now(dialogue, message);
    rpc_call(dialogue, "turn/start", params, NULL);
}

static bool steer(struct dialogue *dialogue, json_t *message) {
    if (!dialogue->turn_id || dialogue->turn_refuses_steering)
        return false;
    json_t *params = params_with(dialogue, message);
    json_object_set_new(params, "expectedTurnId", json_text(dialogue->turn_id));
    dialogue_await_taking(dialogue, message);
    rpc_call(dialogue, "turn/steer", params, json_get_text(message, "id"));
    return true;
}

static bool interrupt(struct dialogue *dialogue) {
    if (dialogue->turn_id)
        rpc_call(dialogue, "turn/interrupt",
                 json_pack("{ss ss}", "threadId", dialogue->transcript->session, "turnId",
                           dialogue->turn_id),
                 NULL);
    return dialogue->turn_id != NULL;
}

static void answer(struct dialogue *dialogue, const json_t *request, const json_t *answers) {
    const json_t *questions = json_object_get(json_object_get(request, "params"), "questions");
    json_t *by_id = json_object();
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const char *id = json_get_text(json_array_get(questions, i), "id");
        if (id)
            json_object_set_new(by_id, id,
                                json_pack("{so}", "answers", dialogue_answer_texts(answers, i)));
    }
    rpc_respond(dialogue, request, json_pack("{so}", "answers", by_id));
}

static void read_thread(struct dialogue *dialogue, const json_t *result) {
    struct transcript *transcript = dialogue->transcript;
    transcript_session(transcript, json_get_text(json_object_get(result, "thread"), "id"));
    transcript_model(transcript, json_get_text(result, "model"));
    dialogue->is_open = dialogue->is_understood = transcript->session != NULL;
    if (!dialogue->is_open)
        dialogue_fail(dialogue, "it named no thread");
}

static void read_reply(struct dialogue *dialogue, const json_t *call, const json_t *reply) {
    AUTO_FREE char *error = rpc_error(reply);
    const char *method = json_get_text(call, "method");
    const char *steering = json_get_text(call, "note");
    if (error && steering && json_object_get(dialogue->untaken, steering)) {
        dialogue->turn_refuses_steering = true;
        dialogue_note_refused(dialogue, steering);
    } else if (steering || text_equal(method, "turn/interrupt")) {
        return;
    } else if (error) {
        dialogue_fail(dialogue, error);
    } else if (text_equal(method, "initialize")) {
        open_thread(dialogue);
    } else if (text_starts_with(method, "thread/")) {
        read_thread(dialogue, json_object_get(reply, "result"));
    }
}

/* As `codex exec` calls them, so that events are the same in both modes. NULL for no tool. */
static const char *name_of_tool(const json_t *item) {
    static const char *const names[][2] = {
        {"commandExecution", "command_execution"},
        {"fileChange", "file_change"},
        {"webSearch", "web_search"},
        {"mcpToolCall", "mcp_tool_call"},
        {"imageView", "view_image"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (event_has(item, "type", names[i][0]))
            return names[i][1];
    return NULL;
}

static void read_item(struct dialogue *dialogue, const json_t *item, bool completed) {
    struct transcript *transcript = dialogue->transcript;
    const char *id = json_get_text(item, "id");
    if (name_of_tool(item))
        transcript_tool(transcript,
                        (struct tool_call){id, name_of_tool(item), item, .output = item},
                        completed ? codex_state_of_end(item) : TOOL_STARTED);
    else if (event_has(item, "type", "userMessage"))
        dialogue_note_taken(dialogue, json_get_text(item, "clientId"));
    else if (completed && event_has(item, "type", "agentMessage"))
        transcript_streamed_message(transcript, id, json_get_text(item, "text"));
}

static void read_end(struct dialogue *dialogue, const json_t *turn) {
    const char *error = json_get_text(json_object_get(turn, "error"), "message");
    if (event_has(turn, "status", "completed"))
        transcript_succeed(dialogue->transcript, NULL);
    else
        transcript_fail(dialogue->transcript, error ? error : json_get_text(turn, "status"));
    dialogue->is_busy = false;
    free(STEAL(dialogue->turn_id));
    dialogue_withdraw(dialogue, NULL, NULL);
    while (json_object_size(dialogue->untaken) > 0)
        dialogue_note_refused(dialogue, json_object_iter_key(json_object_iter(dialogue->untaken)));
}

static void read_notice(struct dialogue *dialogue, const char *method, const json_t *params) {
    struct transcript *transcript = dialogue->transcript;
    const json_t *turn = json_object_get(params, "turn");
    if (text_equal(method, "turn/started")) {
        text_replace(&dialogue->turn_id, json_get_text(turn, "id"));
        dialogue->is_busy = true;
        transcript->verdict = VERDICT_NONE;
    } else if (text_equal(method, "turn/completed")) {
        read_end(dialogue, turn);
    } else if (text_equal(method, "item/started") || text_equal(method, "item/completed")) {
        read_item(dialogue, json_object_get(params, "item"), text_equal(method, "item/completed"));
    } else if (text_equal(method, "item/agentMessage/delta")) {
        transcript_stream(transcript, json_get_text(params, "itemId"),
                          json_get_text(params, "delta"));
    } else if (text_starts_with(method, "item/reasoning/")) {
        transcript_thought(transcript, json_get_text(params, "delta"));
    } else if (text_equal(method, "turn/plan/updated")) {
        transcript_plan(transcript, json_object_get(params, "plan"));
    } else if (text_equal(method, "thread/tokenUsage/updated") && dialogue->turn_id) {
        transcript_usage(transcript, json_object_get(json_object_get(params, "tokenUsage"), "last"),
                         usage_names);
    }
}

static void read_line(struct dialogue *dialogue, const json_t *message) {
    AUTO_JSON json_t *call = rpc_take_call(dialogue, message);
    const json_t *params = json_object_get(message, "params");
    if (call)
        read_reply(dialogue, call, message);
    else if (event_has(message, "method", "item/tool/requestUserInput"))
        dialogue_ask(dialogue, message, json_object_get(params, "questions"));
    else if (json_object_get(message, "id"))
        rpc_refuse(dialogue, message);
    /* A subagent has a thread of its own. */
    else if (event_has(params, "threadId", dialogue->transcript->session))
        read_notice(dialogue, json_get_text(message, "method"), params);
}

const struct protocol protocol_codex = {"codex", greet,     read_line, prompt,
                                        steer,   interrupt, answer};

/* agents/live/claude_stream.c: Claude Code's stream-json as its input too. Its output is read by
 * its dialect; this adds what only a conversation has. */
#include "agents/live/protocols.h"

static void greet(struct dialogue *dialogue) {
    dialogue->is_open = true;
}

static void prompt(struct dialogue *dialogue, json_t *message) {
    dialogue_await_taking(dialogue, message);
    dialogue_send(dialogue, json_pack("{ss sO s{ss sO}}", "type", "user", "uuid",
                                      json_object_get(message, "id"), "message", "role", "user",
                                      "content", json_object_get(message, "content")));
}

static bool steer(struct dialogue *dialogue, json_t *message) {
    prompt(dialogue, message);
    return true;
}

static bool interrupt(struct dialogue *dialogue) {
    AUTO_FREE char *id = text_format("interrupt-%lld", (long long)++dialogue->last_call);
    dialogue_send(dialogue, json_pack("{ss ss s{ss}}", "type", "control_request", "request_id", id,
                                      "request", "subtype", "interrupt"));
    return true;
}

static void respond(struct dialogue *dialogue, const json_t *event, const char *subtype,
                    const char *key, json_t *value) {
    dialogue_send(dialogue,
                  json_pack("{ss s{ss ss? so}}", "type", "control_response", "response", "subtype",
                            subtype, "request_id", json_get_text(event, "request_id"), key, value));
}

static json_t *deny(const char *message) {
    return json_pack("{ss ss}", "behavior", "deny", "message", message);
}

static json_t *allow(json_t *input) {
    return json_pack("{ss so*}", "behavior", "allow", "updatedInput", input);
}

/* Unanswered questions are answered too, since a denial would show as a denied tool. */
static json_t *with_answers(const json_t *input, const json_t *answers) {
    json_t *by_question = json_object();
    const json_t *questions = json_object_get(input, "questions");
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const char *question = json_get_text(json_array_get(questions, i), "question");
        AUTO_JSON json_t *texts = dialogue_answer_texts(answers, i);
        AUTO_FREE char *answer = dialogue_join_answer(texts);
        if (question)
            json_object_set_new(by_question, question, json_text(answer));
    }
    json_t *updated = json_is_object(input) ? json_deep_copy(input) : json_object();
    json_object_set_new(updated, "answers", by_question);
    return updated;
}

static json_t *decide(const struct dialogue *dialogue, const json_t *request,
                      const json_t *answers) {
    json_t *input = json_object_get(request, "input");
    const char *objection = dialogue_objection(answers);
    if (dialogue->is_interrupted)
        return deny("The user has interrupted.");
    if (event_has(request, "tool_name", "AskUserQuestion"))
        return allow(with_answers(input, answers));
    if (event_has(request, "tool_name", "ExitPlanMode"))
        return objection ? deny(objection) : allow(json_incref(input));
    if (dialogue_permits(answers))
        return allow(json_incref(input));
    return deny("This needs the user's approval, which was not given.");
}

static void answer(struct dialogue *dialogue, const json_t *event, const json_t *answers) {
    respond(dialogue, event, "success", "response",
            decide(dialogue, json_object_get(event, "request"), answers));
}

static void read_request(struct dialogue *dialogue, const json_t *event) {
    const json_t *request = json_object_get(event, "request");
    const json_t *input = json_object_get(request, "input");
    const char *tool = json_get_text(request, "tool_name");
    if (!event_has(request, "subtype", "can_use_tool") || !tool) {
        respond(dialogue, event, "error", "error", json_string("guestroom does not offer that"));
    } else if (text_equal(tool, "AskUserQuestion")) {
        dialogue_ask(dialogue, event, json_object_get(input, "questions"));
    } else if (text_equal(tool, "ExitPlanMode")) {
        dialogue_ask_about_plan(dialogue, event, json_get_text(input, "plan"));
    } else {
        const char *argument = transcript_main_argument(input);
        AUTO_FREE char *what = text_format("Allow %s %s?", tool, argument ? argument : "now");
        dialogue_ask_permission(dialogue, event, what);
    }
}

/* A result does not end its work: a queued message, or a background task that has ended, makes it
 * take another turn. It says when it is idle. */
static void read_state(struct dialogue *dialogue, const json_t *event) {
    dialogue->is_busy = !event_has(event, "state", "idle");
    /* A subagent in the background may still wait for an answer. */
    if (!dialogue->is_busy && dialogue->transcript->background_tasks == 0)
        dialogue_withdraw(dialogue, NULL, NULL);
}

static void read_line(struct dialogue *dialogue, const json_t *event) {
    struct transcript *transcript = dialogue->transcript;
    size_t tasks = transcript->background_tasks;
    dialogue->is_understood = true;
    if (event_has(event, "type", "control_request")) {
        read_request(dialogue, event);
    } else if (event_has(event, "type", "control_cancel_request")) {
        dialogue_withdraw(dialogue, "request_id", json_get_text(event, "request_id"));
    } else if (event_has(event, "subtype", "session_state_changed")) {
        read_state(dialogue, event);
    } else if (!event_has(event, "type", "command_lifecycle")) {
        dialect_claude.read_event(transcript, event);
        dialogue->is_busy |= transcript->background_tasks < tasks;
    } else if (!event_has(event, "state", "queued")) {
        dialogue_note_taken(dialogue, json_get_text(event, "command_uuid"));
        if (event_has(event, "state", "started"))
            transcript->verdict = VERDICT_NONE;
    }
}

const struct protocol protocol_claude = {"claude", greet,     read_line, prompt,
                                         steer,    interrupt, answer};

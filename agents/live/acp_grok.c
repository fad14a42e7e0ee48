#include "agents/live/acp_grok.h"

#include "agents/live/rpc.h"

static const char asks_questions[] = "_x.ai/ask_user_question";
static const char asks_about_plan[] = "_x.ai/exit_plan_mode";

/* Unless it is verbatim, a long prompt is cut short. A command must not be. */
json_t *acp_grok_prompt_meta(const json_t *content) {
    const json_t *last = json_array_get(content, json_array_size(content) - 1);
    return json_pack("{sb}", "verbatim", !text_starts_with(json_get_text(last, "text"), "/"));
}

static void read_update(struct dialogue *dialogue, const json_t *update) {
    struct transcript *transcript = dialogue->transcript;
    if (event_has(update, "sessionUpdate", "background_tasks")) {
        const json_t *tasks = json_object_get(update, "tasks");
        size_t running = 0;
        for (size_t i = 0; i < json_array_size(tasks); i++)
            running += event_has(json_array_get(tasks, i), "status", "running");
        transcript_count_tasks(transcript, running);
    } else if (json_get_flag(update, "will_wake") && !dialogue->is_busy) {
        dialogue->is_busy = dialogue->turn_is_unprompted = true;
        transcript->verdict = VERDICT_NONE;
    } else if (event_has(update, "sessionUpdate", "turn_completed") &&
               dialogue->turn_is_unprompted) {
        dialogue->is_busy = dialogue->turn_is_unprompted = false;
        transcript_succeed(transcript, NULL);
    }
}

bool acp_grok_read(struct dialogue *dialogue, const json_t *message) {
    const char *method = json_get_text(message, "method");
    const json_t *params = json_object_get(message, "params");
    if (text_equal(method, asks_questions))
        dialogue_ask(dialogue, message, json_object_get(params, "questions"));
    else if (text_equal(method, asks_about_plan))
        dialogue_ask_about_plan(dialogue, message, json_get_text(params, "planContent"));
    else if (!text_starts_with(method, "_x.ai/") || json_object_get(message, "id"))
        return false;
    else if (event_has(params, "sessionId", dialogue->transcript->session))
        read_update(dialogue, json_object_get(params, "update"));
    return true;
}

static json_t *by_question(const json_t *questions, const json_t *answers) {
    json_t *all = json_object();
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const char *question = json_get_text(json_array_get(questions, i), "question");
        if (question)
            json_object_set_new(all, question, dialogue_answer_texts(answers, i));
    }
    return all;
}

bool acp_grok_answer(struct dialogue *dialogue, const json_t *request, const json_t *answers) {
    const json_t *questions = json_object_get(json_object_get(request, "params"), "questions");
    const char *objection = dialogue_objection(answers);
    if (event_has(request, "method", asks_questions))
        rpc_respond(dialogue, request,
                    json_pack("{ss so}", "outcome", "accepted", "answers",
                              by_question(questions, answers)));
    else if (event_has(request, "method", asks_about_plan))
        rpc_respond(dialogue, request,
                    json_pack("{ss ss*}", "outcome",
                              objection || dialogue->is_interrupted ? "cancelled" : "approved",
                              "feedback", objection));
    else
        return false;
    return true;
}

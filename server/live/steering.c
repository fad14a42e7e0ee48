#include "server/live/steering.h"

static void open_question(struct steering *steering, json_t *question) {
    AUTO_JSON json_t *event = inbox_ask(steering->inbox, question);
    steering->asked = json_incref(question);
    steering->asked_id = text_copy(json_get_text(event, "id"));
    steering->emit(steering->context, "question", event);
}

/* Returns the answer's texts. */
static json_t *close_question(struct steering *steering) {
    json_t *texts = inbox_end_question(steering->inbox);
    AUTO_FREE char *joined = dialogue_join_answer(texts);
    AUTO_JSON json_t *event =
        json_pack("{ss so}", "question", steering->asked_id, "text", json_text(joined));
    steering->emit(steering->context, "answer", event);
    json_decref(STEAL(steering->asked));
    free(STEAL(steering->asked_id));
    return texts;
}

void steering_end(struct steering *steering) {
    if (steering->asked)
        json_decref(close_question(steering));
}

static void pass_questions(struct steering *steering, struct dialogue *dialogue) {
    if (steering->asked != dialogue_question(dialogue))
        steering_end(steering);
    for (json_t *question = NULL; (question = dialogue_question(dialogue));) {
        bool is_attended = steering->questions && inbox_is_attended(steering->inbox);
        if (is_attended && !steering->asked)
            open_question(steering, question);
        if (is_attended && !inbox_is_answered(steering->inbox))
            return;
        AUTO_JSON json_t *texts = steering->asked ? close_question(steering) : NULL;
        dialogue_answer(dialogue, texts);
    }
}

void steering_pass(struct steering *steering, struct turn *turn) {
    AUTO_STRINGS struct string_list messages = {0};
    inbox_take_messages(steering->inbox, &messages);
    for (size_t i = 0; i < messages.count; i++)
        turn_steer(turn, messages.items[i]);
    pass_questions(steering, turn_dialogue(turn));
}

static void emit_text(event_listener *emit, void *context, const char *type, const char *text) {
    AUTO_JSON json_t *event = json_pack("{so}", "text", json_text(text));
    emit(context, type, event);
}

void steering_tell_of_follow_up(const struct string_list *messages, event_listener *emit,
                                void *context) {
    for (size_t i = 0; i < messages->count; i++)
        emit_text(emit, context, "input", messages->items[i]);
}

void steering_close(struct inbox *inbox, const struct string_list *undelivered,
                    event_listener *emit, void *context) {
    enum { QUOTED_BYTES = 1000 };
    AUTO_STRINGS struct string_list messages = {0};
    string_list_add_all(&messages, undelivered);
    inbox_close(inbox, &messages);
    for (size_t i = 0; i < messages.count; i++) {
        AUTO_FREE char *start = excerpt_of(messages.items[i], QUOTED_BYTES, 0);
        AUTO_FREE char *notice =
            text_format("The run ended before the agent got this message: %s", start);
        emit_text(emit, context, "notice", notice);
    }
}

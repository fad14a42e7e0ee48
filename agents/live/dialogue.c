#include "agents/live/dialogue.h"

#include "base/memory.h"
#include "base/random.h"

enum { MOST_REQUESTS = 16, MOST_QUESTIONS = 16, MOST_CHOICES = 32, LONGEST_QUESTION = 32 * KB };
enum { LONGEST_CHOICE = 1000 };

static const char allow[] = "Allow";
static const char go_ahead[] = "Go ahead";

struct dialogue *dialogue_new(const struct dialogue_spec *spec, struct transcript *transcript) {
    struct dialogue *dialogue = memory_alloc(sizeof *dialogue);
    *dialogue = (struct dialogue){*spec,
                                  transcript,
                                  .waiting = json_array(),
                                  .untaken = json_object(),
                                  .requests = json_array(),
                                  .calls = json_object()};
    transcript->dialogue = dialogue;
    spec->protocol->greet(dialogue);
    return dialogue;
}

void dialogue_free(struct dialogue *dialogue) {
    if (!dialogue)
        return;
    buffer_free(&dialogue->outgoing);
    json_decref(dialogue->waiting);
    json_decref(dialogue->untaken);
    json_decref(dialogue->requests);
    json_decref(dialogue->calls);
    free(dialogue->turn_id);
    free(dialogue);
}

void dialogue_send(struct dialogue *dialogue, json_t *line) {
    AUTO_FREE char *text = json_to_text(line);
    buffer_format(&dialogue->outgoing, "%s\n", text);
    json_decref(line);
}

static bool has_given_up(const struct dialogue *dialogue) {
    return dialogue->is_interrupted || dialogue->transcript->verdict == VERDICT_FAILED;
}

static void send_waiting(struct dialogue *dialogue) {
    const struct protocol *protocol = dialogue->spec.protocol;
    while (dialogue->is_open && !has_given_up(dialogue) && json_array_size(dialogue->waiting) > 0) {
        json_t *message = json_array_get(dialogue->waiting, 0);
        if (!dialogue->is_busy) {
            dialogue->is_busy = true;
            dialogue->transcript->verdict = VERDICT_NONE;
            protocol->prompt(dialogue, message);
        } else if (!protocol->steer || !protocol->steer(dialogue, message)) {
            return;
        }
        json_array_remove(dialogue->waiting, 0);
    }
}

static void read_event(struct transcript *transcript, const json_t *event) {
    struct dialogue *dialogue = transcript->dialogue;
    dialogue->spec.protocol->read(dialogue, event);
    send_waiting(dialogue);
}

const struct dialect dialect_dialogue = {.name = "dialogue", .read_event = read_event};

void dialogue_steer(struct dialogue *dialogue, json_t *content, const char *said) {
    /* Claude Code takes only a UUID. */
    AUTO_FREE char *hex = random_hex(16);
    AUTO_FREE char *id =
        text_format("%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
    json_t *message = json_pack("{ss so}", "id", id, "content", content);
    if (said)
        json_object_set_new(message, "said", json_text(said));
    json_array_append_new(dialogue->waiting, message);
    send_waiting(dialogue);
}

void dialogue_prompt(struct dialogue *dialogue, json_t *content) {
    dialogue->is_interrupted = false;
    json_array_clear(dialogue->waiting);
    dialogue_steer(dialogue, content, NULL);
}

void dialogue_await_taking(struct dialogue *dialogue, json_t *message) {
    json_object_set(dialogue->untaken, json_get_text(message, "id"), message);
}

void dialogue_take_now(struct dialogue *dialogue, const json_t *message) {
    if (json_get_text(message, "said"))
        transcript_input(dialogue->transcript, json_get_text(message, "said"));
}

void dialogue_note_taken(struct dialogue *dialogue, const char *id) {
    const json_t *message = id ? json_object_get(dialogue->untaken, id) : NULL;
    if (!message)
        return;
    dialogue_take_now(dialogue, message);
    json_object_del(dialogue->untaken, id);
}

void dialogue_note_refused(struct dialogue *dialogue, const char *id) {
    json_t *message = id ? json_object_get(dialogue->untaken, id) : NULL;
    if (!message)
        return;
    /* Behind those that were refused before it, and ahead of those that were never sent. */
    size_t place = 0;
    while (json_get_flag(json_array_get(dialogue->waiting, place), "refused"))
        place++;
    json_object_set_new(message, "refused", json_true());
    json_array_insert(dialogue->waiting, place, message);
    json_object_del(dialogue->untaken, json_get_text(message, "id"));
}

void dialogue_list_undelivered(const struct dialogue *dialogue, struct string_list *out) {
    const char *id = NULL;
    size_t index = 0;
    json_t *message = NULL;
    json_object_foreach (dialogue->untaken, id, message)
        if (json_get_text(message, "said"))
            string_list_add(out, json_get_text(message, "said"));
    json_array_foreach (dialogue->waiting, index, message)
        if (json_get_text(message, "said"))
            string_list_add(out, json_get_text(message, "said"));
}

void dialogue_fail(struct dialogue *dialogue, const char *reason) {
    transcript_fail(dialogue->transcript, reason);
    dialogue->is_busy = false;
}

bool dialogue_is_idle(const struct dialogue *dialogue) {
    const struct transcript *transcript = dialogue->transcript;
    return !dialogue->is_busy && transcript->verdict != VERDICT_NONE &&
           json_object_size(dialogue->untaken) == 0;
}

json_t *dialogue_question(const struct dialogue *dialogue) {
    const json_t *first = json_array_get(dialogue->requests, 0);
    return json_array_get(json_object_get(first, "questions"),
                          json_array_size(json_object_get(first, "answers")));
}

void dialogue_answer(struct dialogue *dialogue, json_t *texts) {
    const json_t *first = json_array_get(dialogue->requests, 0);
    json_t *answers = json_object_get(first, "answers");
    json_array_append_new(answers, texts ? json_incref(texts) : json_array());
    if (dialogue_question(dialogue))
        return;
    dialogue->spec.protocol->answer(dialogue, json_object_get(first, "request"), answers);
    json_array_remove(dialogue->requests, 0);
}

char *dialogue_join_answer(const json_t *texts) {
    AUTO_STRINGS struct string_list list = {0};
    for (size_t i = 0; i < json_array_size(texts); i++)
        string_list_add(&list, json_string_value(json_array_get(texts, i)));
    return list.count > 0 ? string_list_join(&list, ", ") : NULL;
}

bool dialogue_interrupt(struct dialogue *dialogue) {
    dialogue->is_interrupted = true;
    /* The agent would go on with a message that it has queued. */
    if (!dialogue->is_understood || json_object_size(dialogue->untaken) > 0 ||
        (dialogue->is_busy && !dialogue->spec.protocol->interrupt(dialogue)))
        return false;
    while (dialogue_question(dialogue))
        dialogue_answer(dialogue, NULL);
    return true;
}

static json_t *describe_question(const struct transcript *transcript, const json_t *asked) {
    json_t *choices = json_array();
    const json_t *options = json_object_get(asked, "options");
    for (size_t i = 0; i < SMALLER(json_array_size(options), (size_t)MOST_CHOICES); i++) {
        const json_t *option = json_array_get(options, i);
        json_array_append_new(
            choices,
            json_pack(
                "{so so}", "label",
                transcript_safe(transcript, json_get_text(option, "label"), LONGEST_CHOICE),
                "description",
                transcript_safe(transcript, json_get_text(option, "description"), LONGEST_CHOICE)));
    }
    return json_pack(
        "{so so so sb sb}", "text",
        transcript_safe(transcript, json_get_text(asked, "question"), LONGEST_QUESTION), "header",
        transcript_safe(transcript, json_get_text(asked, "header"), LONGEST_CHOICE), "choices",
        choices, "multiple", json_get_flag(asked, "multiSelect"), "free_text",
        json_array_size(choices) == 0 || !json_is_false(json_object_get(asked, "isOther")));
}

static void answer_at_once(struct dialogue *dialogue, const json_t *request) {
    AUTO_JSON json_t *none = json_array();
    dialogue->spec.protocol->answer(dialogue, request, none);
}

void dialogue_ask(struct dialogue *dialogue, const json_t *request, const json_t *questions) {
    size_t count = SMALLER(json_array_size(questions), (size_t)MOST_QUESTIONS);
    if (count == 0 || dialogue->is_interrupted ||
        json_array_size(dialogue->requests) == MOST_REQUESTS) {
        answer_at_once(dialogue, request);
        return;
    }
    transcript_end_message(dialogue->transcript);
    json_t *described = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            described, describe_question(dialogue->transcript, json_array_get(questions, i)));
    json_array_append_new(dialogue->requests, json_pack("{sO so s[]}", "request", request,
                                                        "questions", described, "answers"));
}

void dialogue_ask_permission(struct dialogue *dialogue, const json_t *request, const char *what) {
    AUTO_JSON json_t *questions =
        json_pack("[{so ss sb s[{ss}{ss}]}]", "question", json_text(what), "header", "Permission",
                  "isOther", false, "options", "label", allow, "label", "Deny");
    dialogue_ask(dialogue, request, dialogue->spec.peer_may_permit ? questions : NULL);
}

static const char *first_answer(const json_t *answers) {
    return json_string_value(json_array_get(json_array_get(answers, 0), 0));
}

bool dialogue_permits(const json_t *answers) {
    return text_equal(first_answer(answers), allow);
}

void dialogue_ask_about_plan(struct dialogue *dialogue, const json_t *request, const char *plan) {
    AUTO_FREE char *text = text_format("%s\n\nGo ahead with this plan?", plan ? plan : "");
    AUTO_JSON json_t *questions =
        json_pack("[{so ss s[{ss}{ss}]}]", "question", json_text(text), "header", "Plan", "options",
                  "label", go_ahead, "label", "Keep planning");
    dialogue_ask(dialogue, request, questions);
}

const char *dialogue_objection(const json_t *answers) {
    return text_equal(first_answer(answers), go_ahead) ? NULL : first_answer(answers);
}

json_t *dialogue_answer_texts(const json_t *answers, size_t index) {
    json_t *texts = json_array_get(answers, index);
    return json_array_size(texts) > 0
               ? json_incref(texts)
               : json_pack("[s]", "Nobody is there to answer. Decide by yourself, and say in your "
                                  "answer what you chose.");
}

void dialogue_withdraw(struct dialogue *dialogue, const char *key, const char *value) {
    for (size_t i = json_array_size(dialogue->requests); i-- > 0;)
        if (!key || event_has(json_object_get(json_array_get(dialogue->requests, i), "request"),
                              key, value))
            json_array_remove(dialogue->requests, i);
}

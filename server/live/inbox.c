#include "server/live/inbox.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/live/answer.h"

enum { MOST_MESSAGES = 100, RECONNECT_MS = 5000 };

struct inbox {
    pthread_mutex_t mutex;
    bool is_closed;
    struct string_list messages;
    size_t messages_posted;
    /* By idempotency key: the question that it answered, or null. */
    json_t *posted;

    int readers;
    int64_t last_read_ms;
    unsigned questions_asked;
    /* Each may be NULL. */
    json_t *question;
    json_t *answer;
};

struct inbox *inbox_new(void) {
    struct inbox *inbox = memory_alloc(sizeof *inbox);
    pthread_mutex_init(&inbox->mutex, NULL);
    inbox->posted = json_object();
    inbox->last_read_ms = os_steady_ms();
    return inbox;
}

void inbox_free(struct inbox *inbox) {
    pthread_mutex_destroy(&inbox->mutex);
    string_list_free(&inbox->messages);
    json_decref(inbox->posted);
    json_decref(inbox->question);
    json_decref(inbox->answer);
    free(inbox);
}

bool inbox_too_late(struct error *err) {
    return error_set(err, ERROR_CONFLICT,
                     "the agent has ended its turn, so this did not reach it; send it as the next "
                     "turn, with `guestroom run --continue`");
}

static bool check_form(const json_t *body, struct error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)body, name, value) {
        bool is_list = text_equal(name, "choices");
        if (!is_list && !text_equal(name, "text") && !text_equal(name, "question"))
            return error_set(err, ERROR_BAD_REQUEST,
                             "input has no field \"%.100s\"; it has text, question and choices",
                             name);
        if (!json_is_null(value) && !(is_list ? json_is_array(value) : json_is_string(value)))
            return error_set(err, ERROR_BAD_REQUEST, "the field \"%s\" must be a %s", name,
                             is_list ? "list" : "string");
    }
    const char *text = json_get_text(body, "text");
    bool is_blank = text && text_is_blank(text);
    bool says_anything = text || json_get_text(body, "question") ||
                         json_array_size(json_object_get(body, "choices")) > 0;
    return (says_anything && !is_blank) ||
           error_set(err, ERROR_BAD_REQUEST, "the field \"text\" is missing or empty");
}

static bool add_message(struct inbox *inbox, const char *text, struct error *err) {
    if (inbox->messages_posted == MOST_MESSAGES)
        return error_set(err, ERROR_BUSY,
                         "a run takes at most %d messages; send this as the next turn",
                         MOST_MESSAGES);
    inbox->messages_posted++;
    string_list_add(&inbox->messages, text);
    return true;
}

static bool accept_input(struct inbox *inbox, const json_t *body, char **question,
                         struct error *err) {
    const char *open = inbox->answer ? NULL : json_get_text(inbox->question, "id");
    const char *named = json_get_text(body, "question");
    if (inbox->is_closed)
        return inbox_too_late(err);
    if (named ? !text_equal(named, open)
              : !open && json_array_size(json_object_get(body, "choices")) > 0)
        return error_set(err, ERROR_CONFLICT,
                         "that question is not open: it was answered, withdrawn or never asked");
    if (!open)
        return add_message(inbox, json_get_text(body, "text"), err);
    if (!answer_read(inbox->question, body, &inbox->answer, err))
        return false;
    *question = text_copy(open);
    return true;
}

bool inbox_post(struct inbox *inbox, const json_t *body, const char *key, char **question,
                struct error *err) {
    LOCK_SCOPE(&inbox->mutex);
    const json_t *earlier = key ? json_object_get(inbox->posted, key) : NULL;
    *question = text_copy(json_string_value(earlier));
    if (earlier)
        return true;
    if (!check_form(body, err) || !accept_input(inbox, body, question, err))
        return false;
    if (key)
        json_object_set_new_nocheck(inbox->posted, key, json_text(*question));
    return true;
}

void inbox_count_reader(struct inbox *inbox, int change) {
    LOCK_SCOPE(&inbox->mutex);
    inbox->readers += change;
    inbox->last_read_ms = os_steady_ms();
}

void inbox_take_messages(struct inbox *inbox, struct string_list *out) {
    LOCK_SCOPE(&inbox->mutex);
    string_list_add_all(out, &inbox->messages);
    string_list_free(&inbox->messages);
}

bool inbox_close_if_empty(struct inbox *inbox) {
    LOCK_SCOPE(&inbox->mutex);
    inbox->is_closed |= inbox->messages.count == 0;
    return inbox->is_closed;
}

void inbox_close(struct inbox *inbox, struct string_list *out) {
    while (!inbox_close_if_empty(inbox))
        inbox_take_messages(inbox, out);
}

bool inbox_is_attended(struct inbox *inbox) {
    LOCK_SCOPE(&inbox->mutex);
    return inbox->readers > 0 || os_steady_ms() - inbox->last_read_ms < RECONNECT_MS;
}

json_t *inbox_ask(struct inbox *inbox, const json_t *question) {
    LOCK_SCOPE(&inbox->mutex);
    inbox->question = json_pack("{so}", "id", json_sprintf("q%u", ++inbox->questions_asked));
    json_object_update_new(inbox->question, json_deep_copy(question));
    return json_deep_copy(inbox->question);
}

bool inbox_is_answered(struct inbox *inbox) {
    LOCK_SCOPE(&inbox->mutex);
    return inbox->answer != NULL;
}

json_t *inbox_end_question(struct inbox *inbox) {
    LOCK_SCOPE(&inbox->mutex);
    json_decref(STEAL(inbox->question));
    return inbox->answer ? STEAL(inbox->answer) : json_array();
}

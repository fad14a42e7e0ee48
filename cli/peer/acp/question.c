#include "cli/peer/acp/question.h"

#include "base/random.h"
#include "base/text.h"
#include "cli/peer/acp/editor.h"

static const char *text_at(const json_t *object, const char *key) {
    return json_get_text_or(object, key, "");
}

static json_t *form_for(const json_t *asked) {
    const json_t *choices = json_object_get(asked, "choices");
    AUTO_JSON json_t *options = json_array();
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        const char *description = text_at(choice, "description");
        json_array_append_new(options, json_pack("{ss ss ss*}", "const", text_at(choice, "label"),
                                                 "title", text_at(choice, "label"), "description",
                                                 *description ? description : NULL));
    }
    const char *title = *text_at(asked, "header") ? text_at(asked, "header") : "Your answer";
    bool has_choices = json_array_size(options) > 0;
    json_t *fields = json_object();
    if (has_choices)
        json_object_set_new(
            fields, "choice",
            json_get_flag(asked, "multiple")
                ? json_pack("{ss ss s{sO}}", "type", "array", "title", title, "items", "anyOf",
                            options)
                : json_pack("{ss ss sO}", "type", "string", "title", title, "oneOf", options));
    if (json_get_flag(asked, "free_text"))
        json_object_set_new(fields, "text",
                            json_pack("{ss ss}", "type", "string", "title",
                                      has_choices ? "Or in your own words" : title));
    return json_pack("{ss so}", "type", "object", "properties", fields);
}

static int64_t ask_with_options(const struct question *question, struct view *view) {
    const json_t *asked = question->asked;
    const json_t *choices = json_object_get(asked, "choices");
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s\n", text_at(asked, "text"));
    json_t *options = json_array();
    bool may_refuse = false;
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const char *label = text_at(json_array_get(choices, i), "label");
        const char *description = text_at(json_array_get(choices, i), "description");
        AUTO_FREE char *id = text_format("%zu", i + 1);
        bool refuses = text_equal(label, "Deny");
        may_refuse |= refuses;
        json_array_append_new(options,
                              view_option(id, label, refuses ? "reject_once" : "allow_once"));
        if (*description)
            buffer_format(&text, "\n- **%s**: %s", label, description);
    }
    if (!may_refuse)
        json_array_append_new(options, view_option("skip", "Let the agent decide", "reject_once"));
    if (json_get_flag(asked, "free_text"))
        buffer_add_text(&text, "\n\nFor another answer, run `guestroom say TEXT` in the project.");
    const char *words = text_at(asked, "text");
    AUTO_FREE char *title = text_copy_part(words, strcspn(words, "\n"));
    return view_ask(view,
                    json_pack("{ss ss ss ss s[o]}", "toolCallId", question->tool_call_id, "title",
                              title, "kind", "other", "status", "pending", "content",
                              view_content(buffer_text(&text))),
                    options);
}

void question_open(struct question *question, struct view *view, const json_t *asked) {
    question_close(question, view, NULL);
    question->asked = json_deep_copy(asked);
    if (view->has_forms &&
        (json_get_flag(asked, "free_text") || json_get_flag(asked, "multiple"))) {
        question->call = editor_call("elicitation/create",
                                     json_pack("{ss ss ss so}", "sessionId", view->session_id,
                                               "mode", "form", "message", text_at(asked, "text"),
                                               "requestedSchema", form_for(asked)));
        return;
    }
    AUTO_FREE char *unique = random_hex(8);
    question->tool_call_id = text_format("question-%s", unique);
    question->call = ask_with_options(question, view);
}

/* What was typed counts, after any choices that go with it. */
static void read_form(const json_t *asked, const json_t *content, json_t *body) {
    AUTO_STRINGS struct string_list labels = {0};
    AUTO_FREE char *typed = text_trim(text_copy(text_at(content, "text")));
    json_get_strings(content, "choice", &labels);
    if (*text_at(content, "choice") && !*typed)
        string_list_add(&labels, text_at(content, "choice"));
    if (*typed && json_get_flag(asked, "free_text")) {
        string_list_add(&labels, typed);
        AUTO_FREE char *text = string_list_join(&labels, ", ");
        json_object_set_new(body, "text", json_text(text));
    } else if (labels.count > 0) {
        json_object_set_new(body, "choices", json_from_strings(&labels));
    }
}

json_t *question_take_answer(struct question *question) {
    AUTO_JSON json_t *reply = question->call ? editor_take_reply(question->call, 0) : NULL;
    if (!reply)
        return NULL;
    question->call = 0;
    json_t *body = json_pack("{ss}", "question", text_at(question->asked, "id"));
    const json_t *result = json_object_get(reply, "result");
    const char *option = editor_chosen_option(reply);
    const json_t *choice = json_array_get(json_object_get(question->asked, "choices"),
                                          strtoul(option ? option : "", NULL, 10) - 1);
    if (choice)
        json_object_set_new(body, "choices", json_pack("[s]", text_at(choice, "label")));
    else if (text_equal(json_get_text(result, "action"), "accept"))
        read_form(question->asked, json_object_get(result, "content"), body);
    return body;
}

void question_close(struct question *question, struct view *view, const char *answer) {
    AUTO_FREE char *said = text_format("%s\n\n%s%s", text_at(question->asked, "text"),
                                       answer ? "Answer: " : "Not answered.", answer ? answer : "");
    if (question->call)
        editor_withdraw(question->call);
    if (question->tool_call_id)
        view_end_call(view, question->tool_call_id, answer != NULL, view_content(said));
    else if (question->asked)
        view_remark(view, "%s", said);
    json_decref(question->asked);
    free(question->tool_call_id);
    *question = (struct question){0};
}

#include "server/live/answer.h"

#include "base/text.h"

static struct string_list labels_of(const json_t *question) {
    struct string_list labels = {0};
    const json_t *choices = json_object_get(question, "choices");
    for (size_t i = 0; i < json_array_size(choices); i++)
        string_list_add(&labels, json_get_text(json_array_get(choices, i), "label"));
    return labels;
}

/* A label outranks a position, since the choices may themselves be numbers. */
static const char *find_label(const struct string_list *labels, const char *typed) {
    if (string_list_has(labels, typed))
        return typed;
    for (size_t i = 0; i < labels->count; i++)
        if (text_equal_any_case(labels->items[i], typed))
            return labels->items[i];
    size_t position = typed[strspn(typed, "0123456789")] == '\0' ? strtoul(typed, NULL, 10) : 0;
    return position >= 1 && position <= labels->count ? labels->items[position - 1] : NULL;
}

/* False, adding none, unless each of them names a choice. */
static bool pick_all(const struct string_list *labels, const struct string_list *typed,
                     struct string_list *picked) {
    for (size_t i = 0; i < typed->count; i++)
        if (!find_label(labels, typed->items[i]))
            return false;
    for (size_t i = 0; i < typed->count; i++)
        string_list_add_new(picked, find_label(labels, typed->items[i]));
    return true;
}

static bool read_text(const json_t *question, const struct string_list *labels, const char *text,
                      struct string_list *picked) {
    AUTO_STRINGS struct string_list whole = {0};
    AUTO_STRINGS struct string_list parts = {0};
    string_list_adopt(&whole, text_trim(text_copy(text)));
    if (json_get_flag(question, "multiple"))
        string_list_split(&parts, text, ",");
    if (pick_all(labels, &whole, picked) || (parts.count > 0 && pick_all(labels, &parts, picked)))
        return true;
    string_list_add_all(picked, &whole);
    return json_get_flag(question, "free_text");
}

bool answer_read(const json_t *question, const json_t *body, json_t **out, struct error *err) {
    AUTO_STRINGS struct string_list labels = labels_of(question);
    AUTO_STRINGS struct string_list chosen = {0};
    AUTO_STRINGS struct string_list picked = {0};
    json_get_strings(body, "choices", &chosen);
    const char *text = json_get_text(body, "text");
    bool multiple = json_get_flag(question, "multiple");
    if (chosen.count == json_array_size(json_object_get(body, "choices")) &&
        pick_all(&labels, &chosen, &picked) &&
        (!text || read_text(question, &labels, text, &picked)) && (multiple || picked.count <= 1)) {
        *out = json_from_strings(&picked);
        return true;
    }
    AUTO_FREE char *listed = string_list_join(&labels, ", ");
    return error_set(err, ERROR_BAD_REQUEST, "the agent waits for an answer; choose %s of: %s",
                     multiple ? "any" : "one", listed);
}

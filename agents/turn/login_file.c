#include "agents/turn/login_file.h"

#include "base/redactor.h"
#include "base/text.h"

enum { LONGEST_TOKEN = 16 * 1024 };

static void copy_path(json_t *to, const json_t *from, const char *path) {
    size_t length = strcspn(path, "/");
    AUTO_FREE char *key = text_copy_part(path, length);
    const json_t *value = json_object_get(from, key);
    if (!value)
        return;
    if (path[length] == '\0') {
        json_object_set_new(to, key, json_deep_copy(value));
        return;
    }
    if (!json_object_get(to, key))
        json_object_set_new(to, key, json_object());
    copy_path(json_object_get(to, key), value, path + length + 1);
}

json_t *login_file_select(const json_t *login, const struct string_list *paths) {
    json_t *selected = paths->count > 0 ? json_object() : json_deep_copy(login);
    for (size_t i = 0; i < paths->count; i++)
        copy_path(selected, login, paths->items[i]);
    return selected;
}

/* A CLI that is refused may blank its tokens, which must not sign the owner out. */
static bool could_replace(const json_t *old, const json_t *fresh) {
    if (json_is_number(old))
        return json_number_value(fresh) > 0;
    const char *text = json_is_string(old) ? json_string_value(fresh) : NULL;
    if (text_is_empty(text) || strlen(text) > LONGEST_TOKEN)
        return false;
    for (; *text; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

bool login_file_refresh(json_t *to, const json_t *from, const struct string_list *names) {
    bool changed = false;
    const char *key = NULL;
    json_t *old = NULL;
    json_object_foreach (to, key, old) {
        const json_t *fresh = json_object_get(from, key);
        if (json_is_object(old)) {
            changed |= login_file_refresh(old, fresh, names);
        } else if (string_list_has(names, key) && could_replace(old, fresh) &&
                   !json_equal(old, fresh)) {
            json_object_set_new(to, key, json_deep_copy(fresh));
            changed = true;
        }
    }
    return changed;
}

static bool names_a_secret(const char *name) {
    AUTO_FREE char *lower = text_lower(text_copy(name));
    return text_ends_with(lower, "token") || text_ends_with(lower, "key") ||
           text_ends_with(lower, "secret");
}

static void add_json_secrets(json_t *value, struct string_list *secrets) {
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (value, index, item)
        add_json_secrets(item, secrets);
    json_object_foreach (value, key, item) {
        if (names_a_secret(key))
            secrets_add(secrets, json_string_value(item));
        add_json_secrets(item, secrets);
    }
}

/* A line that is one word is taken for a bare token. */
static void add_line_secret(const char *line, struct string_list *secrets) {
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, line, "= \t\"'");
    if (words.count > 1 && names_a_secret(words.items[0]))
        secrets_add(secrets, words.items[1]);
    else if (words.count == 1 && *line != '[' && *line != '{')
        secrets_add(secrets, words.items[0]);
}

void login_file_secrets(const struct buffer *text, struct string_list *secrets) {
    AUTO_JSON json_t *login = json_parse(buffer_text(text), text->size);
    add_json_secrets(login, secrets);
    AUTO_STRINGS struct string_list lines = {0};
    if (!login)
        string_list_split(&lines, buffer_text(text), "\n");
    for (size_t i = 0; i < lines.count; i++)
        add_line_secret(lines.items[i], secrets);
}

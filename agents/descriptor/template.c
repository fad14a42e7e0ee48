#include "agents/descriptor/template.h"

#include "base/buffer.h"
#include "base/text.h"

static const char *const names[PLACEHOLDER_COUNT] = {
    [PLACEHOLDER_PROJECT] = "{project}",       [PLACEHOLDER_HOME] = "{home}",
    [PLACEHOLDER_GATEWAY] = "{gateway}",       [PLACEHOLDER_KEY] = "{key}",
    [PLACEHOLDER_MODEL] = "{model}",           [PLACEHOLDER_SESSION] = "{session}",
    [PLACEHOLDER_PROMPT] = "{prompt}",         [PLACEHOLDER_INSTRUCTIONS] = "{instructions}",
    [PLACEHOLDER_TOOLS] = "{tools}",           [PLACEHOLDER_SETTINGS] = "{settings}",
    [PLACEHOLDER_COMMAND] = "{command}",       [PLACEHOLDER_COMMAND_TEXT] = "{command_text}",
    [PLACEHOLDER_EFFORT] = "{effort}",         [PLACEHOLDER_ATTACHMENTS] = "{attachments}",
    [PLACEHOLDER_IMAGES] = "{images}",         [PLACEHOLDER_CONTENT_BLOCKS] = "{content_blocks}",
    [PLACEHOLDER_IMAGE_TYPE] = "{image_type}", [PLACEHOLDER_IMAGE_DATA] = "{image_data}",
    [PLACEHOLDER_IMAGE_PATH] = "{image_path}",
};

/* PLACEHOLDER_COUNT if the text starts with none. */
static enum placeholder placeholder_at(const char *text) {
    enum placeholder found = 0;
    while (found < PLACEHOLDER_COUNT && !text_starts_with(text, names[found]))
        found++;
    return found;
}

bool template_check(const char *text, struct error *err) {
    for (const char *brace = strchr(text, '{'); brace; brace = strchr(brace + 1, '{')) {
        int length = (int)strspn(brace + 1, "abcdefghijklmnopqrstuvwxyz_");
        if (length == 0 || brace[length + 1] != '}' || placeholder_at(brace) < PLACEHOLDER_COUNT)
            continue;
        AUTO_BUFFER struct buffer known = {0};
        for (size_t i = 0; i < PLACEHOLDER_COUNT; i++)
            buffer_format(&known, " %s", names[i]);
        return error_set(err, ERROR_BAD_DESCRIPTOR, "{%.*s} is no placeholder; use one of%s",
                         length, brace + 1, known.data);
    }
    return true;
}

char *template_fill(const char *text, const struct template_values *values) {
    struct buffer filled = {0};
    while (*text) {
        enum placeholder found = placeholder_at(text);
        if (found == PLACEHOLDER_COUNT) {
            buffer_add_byte(&filled, *text++);
            continue;
        }
        if (values->of[found])
            buffer_add_text(&filled, values->of[found]);
        text += strlen(names[found]);
    }
    return buffer_take(&filled);
}

json_t *template_fill_json(json_t *value, const struct template_values *values) {
    if (json_is_string(value)) {
        AUTO_FREE char *filled = template_fill(json_string_value(value), values);
        return json_text(filled);
    }
    json_t *copy = json_deep_copy(value);
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_object_foreach (value, key, item)
        json_object_set_new(copy, key, template_fill_json(item, values));
    json_array_foreach (value, index, item)
        json_array_set_new(copy, index, template_fill_json(item, values));
    return copy;
}

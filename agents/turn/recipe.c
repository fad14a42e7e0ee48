#include "agents/turn/recipe.h"

#include "agents/turn/inside.h"
#include "base/text.h"

/* Objects merge, lists grow, and anything else is replaced. */
static void merge_field(json_t *object, const char *key, json_t *more) {
    json_t *present = json_object_get(object, key);
    if (json_is_array(present) && json_is_array(more)) {
        json_array_extend(present, more);
    } else if (json_is_object(present) && json_is_object(more)) {
        const char *inner_key = NULL;
        json_t *value = NULL;
        json_object_foreach (more, inner_key, value)
            merge_field(present, inner_key, value);
    } else {
        json_object_set(object, key, more);
    }
}

/* The steps that hold, as one step. */
static json_t *merge_steps(const json_t *steps, const struct situation *situation) {
    AUTO_JSON json_t *holder = json_object();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        AUTO_JSON json_t *step = json_deep_copy(json_array_get(steps, i));
        if (condition_holds(json_get_text(step, "when"), situation))
            merge_field(holder, "step", step);
    }
    return json_incref(json_object_get(holder, "step"));
}

static void add_filled(struct buffer *out, const json_t *text,
                       const struct template_values *values) {
    AUTO_FREE char *filled = template_fill(json_string_value(text), values);
    buffer_add_text(out, filled);
}

static void add_content(struct buffer *out, json_t *content, const struct template_values *values) {
    if (json_is_string(content))
        add_filled(out, content, values);
    for (size_t i = 0; i < json_array_size(content); i++) {
        add_filled(out, json_array_get(content, i), values);
        buffer_add_byte(out, '\n');
    }
    if (json_is_object(content)) {
        AUTO_JSON json_t *filled = template_fill_json(content, values);
        AUTO_FREE char *line = json_to_text(filled);
        buffer_format(out, "%s\n", line);
    }
}

static char *join_tools(const json_t *step) {
    AUTO_STRINGS struct string_list tools = {0};
    json_get_strings(step, "tools", &tools);
    return string_list_join(&tools, ",");
}

void recipe_copies(const json_t *steps, const struct situation *situation,
                   struct string_list *out) {
    AUTO_JSON json_t *step = merge_steps(steps, situation);
    json_get_strings(step, "copies", out);
}

bool recipe_follow(const json_t *steps, const struct situation *situation,
                   struct template_values values, const char *home, struct launch *launch,
                   struct error *err) {
    AUTO_JSON json_t *step = merge_steps(steps, situation);
    AUTO_FREE char *tools = join_tools(step);
    values.of[PLACEHOLDER_TOOLS] = tools;
    AUTO_BUFFER struct buffer settings = {0};
    add_content(&settings, json_object_get(step, "settings"), &values);
    values.of[PLACEHOLDER_SETTINGS] = settings.data ? text_trim(settings.data) : NULL;

    size_t index = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_array_foreach (json_object_get(step, "arguments"), index, value)
        string_list_adopt(&launch->arguments, template_fill(json_string_value(value), &values));
    json_object_foreach (json_object_get(step, "environment"), name, value) {
        AUTO_FREE char *filled = template_fill(json_string_value(value), &values);
        string_list_format(&launch->environment, "%s=%s", name, filled);
    }
    add_content(&launch->input, json_object_get(step, "input"), &values);
    json_object_foreach (json_object_get(step, "files"), name, value) {
        AUTO_BUFFER struct buffer content = {0};
        add_content(&content, value, &values);
        if (!inside_write(home, name, buffer_text(&content), content.size, err))
            return false;
    }
    return true;
}

#include "agents/descriptor/schema.h"

#include "base/buffer.h"
#include "base/text.h"

/* A value, and how a message names it. */
struct place {
    json_t *value;
    const char *name;
};

static bool check_object(struct place place, const struct field *fields, struct error *err);

static bool wrong(struct place place, const char *wanted, struct error *err) {
    return error_set(err, ERROR_BAD_DESCRIPTOR, "%s: must be %s", place.name, wanted);
}

static char *member_name(struct place place, const char *key) {
    return text_format("%s%s%s", place.name, *place.name ? "." : "", key);
}

static bool check_with(text_check *check, const char *text, const char *name, struct error *err) {
    if (!check || check(text, err))
        return true;
    err->code = ERROR_BAD_DESCRIPTOR;
    return error_prefix(err, "%s", name);
}

static bool check_text(struct place place, const struct field *field, struct error *err) {
    if (!json_is_string(place.value))
        return wrong(place, "text in double quotes", err);
    return check_with(field->check, json_string_value(place.value), place.name, err);
}

typedef bool item_check(struct place place, const struct field *field, struct error *err);

static bool check_list(struct place place, const struct field *field, item_check *check_item,
                       struct error *err) {
    if (!json_is_array(place.value))
        return wrong(place, "a list in [ ]", err);
    for (size_t i = 0; i < json_array_size(place.value); i++) {
        AUTO_FREE char *name = text_format("%s[%zu]", place.name, i);
        if (!check_item((struct place){json_array_get(place.value, i), name}, field, err))
            return false;
    }
    return true;
}

static bool check_map(struct place place, const struct field *field, item_check *check_item,
                      struct error *err) {
    if (!json_is_object(place.value))
        return wrong(place, "an object in { }", err);
    const char *key = NULL;
    json_t *item = NULL;
    json_object_foreach (place.value, key, item) {
        AUTO_FREE char *name = member_name(place, key);
        if (!check_with(field->check_name, key, name, err) ||
            !check_item((struct place){item, name}, field, err))
            return false;
    }
    return true;
}

static bool check_any_json(struct place place, const struct field *field, struct error *err) {
    const struct field any_name = {.check = field->check};
    if (json_is_object(place.value))
        return check_map(place, &any_name, check_any_json, err);
    if (json_is_array(place.value))
        return check_list(place, field, check_any_json, err);
    return !json_is_string(place.value) || check_text(place, field, err);
}

static bool check_content(struct place place, const struct field *field, struct error *err) {
    if (json_is_array(place.value))
        return check_list(place, field, check_text, err);
    if (json_is_object(place.value) || json_is_string(place.value))
        return check_any_json(place, field, err);
    return wrong(place, "text, a list of lines or an object", err);
}

static bool check_inner_object(struct place place, const struct field *field, struct error *err) {
    return check_object(place, field->fields, err);
}

static bool check_field(struct place place, const struct field *field, struct error *err) {
    switch (field->shape) {
    case SHAPE_NUMBER:
        return json_is_integer(place.value) || wrong(place, "a whole number", err);
    case SHAPE_TEXT:
        return check_text(place, field, err);
    case SHAPE_TEXT_LIST:
        return check_list(place, field, check_text, err);
    case SHAPE_TEXT_MAP:
        return check_map(place, field, check_text, err);
    case SHAPE_CONTENT:
        return check_content(place, field, err);
    case SHAPE_CONTENT_MAP:
        return check_map(place, field, check_content, err);
    case SHAPE_OBJECT:
        return check_inner_object(place, field, err);
    case SHAPE_OBJECT_LIST:
        return check_list(place, field, check_inner_object, err);
    }
    return false;
}

static bool check_known(struct place place, const char *key, const struct field *fields,
                        struct error *err) {
    AUTO_BUFFER struct buffer known = {0};
    for (const struct field *field = fields; field->name; field++) {
        if (text_equal(key, field->name))
            return true;
        buffer_format(&known, "%s, ", field->name);
    }
    AUTO_FREE char *name = member_name(place, key);
    return text_equal(key, "note") ||
           error_set(err, ERROR_BAD_DESCRIPTOR, "%s: no such field; the fields here are %snote",
                     name, buffer_text(&known));
}

static bool check_object(struct place place, const struct field *fields, struct error *err) {
    if (!json_is_object(place.value))
        return wrong(place, "an object in { }", err);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (place.value, key, value)
        if (!check_known(place, key, fields, err))
            return false;

    for (const struct field *field = fields; field->name; field++) {
        AUTO_FREE char *name = member_name(place, field->name);
        value = json_object_get(place.value, field->name);
        if (!value && field->required)
            return error_set(err, ERROR_BAD_DESCRIPTOR, "%s: this field is missing", name);
        if (value && !check_field((struct place){value, name}, field, err))
            return false;
    }
    return true;
}

bool schema_check(json_t *object, const struct field *fields, struct error *err) {
    return check_object((struct place){object, ""}, fields, err);
}

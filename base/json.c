#include "base/json.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

/* A tree's cost is the memory that it takes beyond the bytes of its strings. */
enum { FREE_COST = 16 * MB, COST_PER_BYTE = 16, MOST_COST = 1024 * MB, PRUNED_COST = 4 * MB };

/* What jansson allocates for the object, array, member or value that each of these begins. */
static const uint8_t costs[256] = {['{'] = 224, ['['] = 200, [':'] = 80, [','] = 72};

json_t *json_text(const char *text) {
    return text ? json_text_sized(text, strlen(text)) : json_null();
}

json_t *json_text_sized(const char *bytes, size_t size) {
    AUTO_BUFFER struct buffer text = {0};
    utf8_add_repaired(&text, bytes, size);
    return json_stringn_nocheck(buffer_text(&text), text.size);
}

json_t *json_from_strings(const struct string_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_text(list->items[i]));
    return array;
}

json_t *json_from_error(const struct error *err) {
    return json_pack("{ss so}", "code", error_code_name(err->code), "message",
                     json_text(err->message));
}

void json_set_path(json_t *object, const char *path) {
    json_object_set_new(object, "path", json_text(path));
    if (!utf8_is_valid(path, strlen(path))) {
        AUTO_FREE char *encoded = base64_encode(path, strlen(path));
        json_object_set_new(object, "path_base64", json_string(encoded));
    }
}

const char *json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

const char *json_get_text_or(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_get_text(object, key);
    return text ? text : fallback;
}

int64_t json_get_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool json_get_flag(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

void json_get_strings(const json_t *object, const char *key, struct string_list *out) {
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (text)
            string_list_add(out, text);
    }
}

json_t *json_dollars(int64_t nanodollars) {
    return nanodollars % DOLLAR == 0 ? json_integer(nanodollars / DOLLAR)
                                     : json_real((double)nanodollars / (double)DOLLAR);
}

int64_t json_get_dollars(const json_t *object, const char *key) {
    double dollars = json_number_value(json_object_get(object, key));
    return dollars > 0 && dollars < 9e9 ? (int64_t)(dollars * (double)DOLLAR + 0.5) : 0;
}

bool json_read_rate(const json_t *value, int64_t *out, struct error *err) {
    AUTO_FREE char *written =
        json_is_real(value) ? text_format("%.9f", json_real_value(value)) : json_to_text(value);
    return rate_parse(json_is_string(value) ? json_string_value(value) : written, out, err);
}

bool json_read_amount(const json_t *value, enum unit unit, int64_t *out, struct error *err) {
    if (unit == UNIT_DOLLARS && json_is_number(value))
        return json_read_rate(value, out, err);
    AUTO_FREE char *written = json_to_text(value);
    return amount_parse(json_is_string(value) ? json_string_value(value) : written, unit, out, err);
}

/* `pruned` is NULL or the text itself, in which each costly inner container is then blanked. */
static uint64_t tree_cost(const char *text, size_t size, char *pruned) {
    struct {
        size_t start;
        uint64_t cost;
    } open[64];
    uint64_t cost = 0;
    size_t depth = 0;
    for (size_t i = 0; i < size; i++) {
        cost += costs[(uint8_t)text[i]];
        if (text[i] == '"') {
            for (i++; i < size && text[i] != '"'; i++)
                i += text[i] == '\\';
        } else if ((text[i] == '{' || text[i] == '[') && depth++ < COUNT_OF(open)) {
            open[depth - 1].start = i + 1;
            open[depth - 1].cost = cost;
        } else if ((text[i] == '}' || text[i] == ']') && depth > 0 && --depth < COUNT_OF(open) &&
                   pruned && depth > 0 && cost - open[depth].cost > PRUNED_COST) {
            memset(pruned + open[depth].start, ' ', i - open[depth].start);
            cost = open[depth].cost;
        }
    }
    return cost;
}

static uint64_t cost_allowed(size_t size) {
    return SMALLER(FREE_COST + (uint64_t)size * COST_PER_BYTE, MOST_COST);
}

json_t *json_parse(const char *bytes, size_t size) {
    return tree_cost(bytes, size, NULL) <= cost_allowed(size) ? json_loadb(bytes, size, 0, NULL)
                                                              : NULL;
}

json_t *json_parse_pruned(struct buffer *text) {
    if (tree_cost(text->data, text->size, NULL) > FREE_COST &&
        tree_cost(text->data, text->size, text->data) > FREE_COST)
        return NULL;
    return json_loadb(buffer_text(text), text->size, JSON_DECODE_INT_AS_REAL, NULL);
}

static bool parse_object(const char *bytes, size_t size, uint64_t most_cost, const char *what,
                         json_t **out, struct error *err) {
    if (tree_cost(bytes, size, NULL) > most_cost)
        return error_set(err, ERROR_TOO_LARGE,
                         "%s holds too many JSON values to be read; its sender should send fewer",
                         what);
    json_error_t problem;
    AUTO_JSON json_t *value =
        json_loadb(bytes ? bytes : "", size, JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        return error_set(err, ERROR_BAD_REQUEST, "%s is not valid JSON: %s (line %d, column %d)",
                         what, problem.text, problem.line, problem.column);
    if (!json_is_object(value))
        return error_set(err, ERROR_BAD_REQUEST, "%s must be a JSON object", what);
    *out = STEAL(value);
    return true;
}

bool json_parse_object(const char *bytes, size_t size, const char *what, json_t **out,
                       struct error *err) {
    return parse_object(bytes, size, cost_allowed(size), what, out, err);
}

bool json_parse_request(const char *bytes, size_t size, const char *what, json_t **out,
                        struct error *err) {
    return parse_object(bytes, size, FREE_COST, what, out, err);
}

static int add_to_buffer(const char *bytes, size_t size, void *buffer) {
    buffer_add(buffer, bytes, size);
    return 0;
}

char *json_to_text(const json_t *value) {
    struct buffer text = {0};
    json_dump_callback(value, add_to_buffer, &text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_SHORT_REALS);
    return buffer_take(&text);
}

#include "gateway/model/json_span.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MOST_DEPTH = 256, REPLACEMENT_CHARACTER = 0xfffd };

static void advance(struct span *text, size_t count) {
    text->data += count;
    text->size -= count;
}

static struct span span_until(const char *start, const struct span *rest) {
    return (struct span){start, (size_t)(rest->data - start)};
}

static bool starts_with_any(const struct span *text, const char *characters) {
    for (; text->size > 0 && *characters; characters++)
        if (*characters == text->data[0])
            return true;
    return false;
}

static bool is_space(char next) {
    return next == ' ' || next == '\n' || next == '\r' || next == '\t';
}

static void skip_space(struct span *text) {
    while (text->size > 0 && is_space(text->data[0]))
        advance(text, 1);
}

static bool take(struct span *text, char wanted) {
    skip_space(text);
    if (text->size == 0 || text->data[0] != wanted)
        return false;
    advance(text, 1);
    return true;
}

static bool skip_string(struct span *text) {
    if (!take(text, '"'))
        return false;
    for (;;) {
        const char *quote = memchr(text->data, '"', text->size);
        if (!quote)
            return false;
        const char *escapes = quote;
        while (escapes > text->data && escapes[-1] == '\\')
            escapes--;
        advance(text, (size_t)(quote + 1 - text->data));
        if ((quote - escapes) % 2 == 0)
            return true;
    }
}

/* A name with an escape that JSON lacks could mean anything to a lenient server. */
static bool read_name(struct span *text, char *name, size_t capacity) {
    skip_space(text);
    const char *start = text->data;
    if (!skip_string(text))
        return false;
    struct span quoted = span_until(start, text);
    char unused[1];
    if (name ? !json_span_store(quoted, name, capacity)
             : memchr(quoted.data, '\\', quoted.size) && !json_span_store(quoted, unused, 1))
        return false;
    return take(text, ':');
}

static bool skip_word(struct span *text) {
    size_t before = text->size;
    while (starts_with_any(text, "0123456789+-.Etruefalsn"))
        advance(text, 1);
    return text->size < before;
}

static bool skip_value(struct span *text, unsigned depth) {
    bool object = take(text, '{');
    if (!object && !take(text, '['))
        return starts_with_any(text, "\"") ? skip_string(text) : skip_word(text);
    char close = object ? '}' : ']';
    if (take(text, close))
        return true;
    do {
        if (depth == MOST_DEPTH || (object && !read_name(text, NULL, 0)) ||
            !skip_value(text, depth + 1))
            return false;
    } while (take(text, ','));
    return take(text, close);
}

bool json_span_parse(struct span document, struct span *out) {
    skip_space(&document);
    const char *start = document.data;
    if (!skip_value(&document, 0))
        return false;
    *out = span_until(start, &document);
    skip_space(&document);
    return document.size == 0;
}

bool json_span_is_object(struct span value) {
    return starts_with_any(&value, "{");
}

bool json_span_is_array(struct span value) {
    return starts_with_any(&value, "[");
}

bool json_span_is_string(struct span value) {
    return starts_with_any(&value, "\"");
}

bool json_span_is(struct span value, const char *literal) {
    return value.size == strlen(literal) && memcmp(value.data, literal, value.size) == 0;
}

bool json_span_is_unset(struct span value) {
    if (!json_span_is_array(value))
        return starts_with_any(&value, "nf");
    advance(&value, 1);
    return take(&value, ']');
}

int64_t json_span_count(struct span value) {
    char digits[32] = "";
    memcpy(digits, value.data, SMALLER(value.size, sizeof digits - 1));
    double count = strtod(digits, NULL);
    return count > 0 ? (int64_t)SMALLER(count, 1e9) : 0;
}

static bool decode_unit(struct span *text, struct buffer *out) {
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++, advance(text, 1)) {
        if (!starts_with_any(text, "0123456789abcdefABCDEF"))
            return false;
        digits[i] = text->data[0];
    }
    uint32_t unit = (uint32_t)strtoul(digits, NULL, 16);
    bool is_surrogate = unit >= 0xd800 && unit <= 0xdfff;
    utf8_encode(out, unit == 0 || is_surrogate ? REPLACEMENT_CHARACTER : unit);
    return true;
}

static bool decode_escape(struct span *text, struct buffer *out) {
    static const char letters[] = "u\"\\/bfnrt";
    static const char meanings[] = "u\"\\/\b\f\n\r\t";
    if (!starts_with_any(text, letters))
        return false;
    char meaning = meanings[strchr(letters, text->data[0]) - letters];
    advance(text, 1);
    if (meaning == 'u')
        return decode_unit(text, out);
    buffer_add_byte(out, meaning);
    return true;
}

char *json_span_text(struct span value) {
    if (!json_span_is_string(value))
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    for (struct span rest = {value.data + 1, value.size - 2}; rest.size > 0;) {
        char next = rest.data[0];
        advance(&rest, 1);
        if (next == '\0')
            utf8_encode(&text, REPLACEMENT_CHARACTER);
        else if (next != '\\')
            buffer_add_byte(&text, next);
        else if (!decode_escape(&rest, &text))
            return NULL;
    }
    return buffer_take(&text);
}

bool json_span_store(struct span value, char *text, size_t capacity) {
    text[0] = '\0';
    if (!json_span_is_string(value))
        return true;
    if (!memchr(value.data, '\\', value.size) && !memchr(value.data, '\0', value.size)) {
        size_t size = SMALLER(value.size - 2, capacity - 1);
        memcpy(text, value.data + 1, size);
        text[size] = '\0';
        return true;
    }
    AUTO_FREE char *decoded = json_span_text(value);
    if (decoded)
        text_store(text, capacity, decoded);
    return decoded != NULL;
}

struct json_walk json_walk(struct span container) {
    struct json_walk walk = {.rest = {"", 0}, .in_object = json_span_is_object(container)};
    if (walk.in_object || json_span_is_array(container))
        walk.rest = (struct span){container.data + 1, container.size - 1};
    return walk;
}

bool json_begin_entry(struct json_walk *walk) {
    struct span *rest = &walk->rest;
    take(rest, ',');
    skip_space(rest);
    const char *start = rest->data;
    if (rest->size == 0 || starts_with_any(rest, "}]") ||
        (walk->in_object && !read_name(rest, walk->name, sizeof walk->name)))
        return false;
    skip_space(rest);
    walk->label = span_until(start, rest);
    walk->value = *rest;
    return true;
}

void json_end_entry(struct json_walk *walk, const struct json_walk *inner) {
    if (inner)
        advance(&walk->rest, (size_t)(inner->rest.data + 1 - walk->rest.data));
    else
        skip_value(&walk->rest, 0);
    walk->value = span_until(walk->value.data, &walk->rest);
}

bool json_next(struct json_walk *walk) {
    if (!json_begin_entry(walk))
        return false;
    json_end_entry(walk, NULL);
    return true;
}

bool json_name_is(const char *found, const char *name) {
    /* Most names differ at once, and a long call has thousands. */
    char first = (char)(found[0] | 0x20);
    return (first == name[0] || first < 'a' || first > 'z') && text_equal_loosely(found, name);
}

bool json_next_named(struct json_walk *walk, const char *name) {
    while (json_next(walk))
        if (walk->in_object && json_name_is(walk->name, name))
            return true;
    return false;
}

struct span json_span_get(struct span object, const char *name) {
    struct span value = {"null", 4};
    for (struct json_walk walk = json_walk(object); json_next_named(&walk, name);)
        value = walk.value;
    return value;
}

void json_erase_entry(const struct json_walk *walk) {
    char *start = (char *)walk->label.data;
    struct span rest = walk->rest;
    if (!take(&rest, ',')) {
        while (is_space(start[-1]))
            start--;
        start -= start[-1] == ',';
    }
    memset(start, ' ', (size_t)(rest.data - start));
}

void json_copy_label(struct buffer *out, const struct json_walk *walk) {
    if (!strchr("{[", out->data[out->size - 1]))
        buffer_add_byte(out, ',');
    buffer_add(out, walk->label.data, walk->label.size);
}

void json_copy_entry(struct buffer *out, const struct json_walk *walk) {
    json_copy_label(out, walk);
    buffer_add(out, walk->value.data, walk->value.size);
}

#include "base/text.h"

#include "base/buffer.h"
#include "base/memory.h"

static const char spaces[] = " \t\r\n\v\f";

/* ASCII alone, whatever the locale. */
static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

char *text_copy(const char *text) {
    return text ? text_copy_part(text, strlen(text)) : NULL;
}

char *text_copy_part(const char *text, size_t length) {
    return memcpy(memory_alloc(length + 1), text, length);
}

char *text_format(const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    return buffer_take(&text);
}

void text_replace(char **owner, const char *text) {
    char *copy = text_copy(text);
    memory_free(*owner);
    *owner = copy;
}

void text_store(char *array, size_t capacity, const char *text) {
    size_t length = text ? strnlen(text, capacity - 1) : 0;
    if (length > 0)
        memmove(array, text, length);
    array[length] = '\0';
}

bool text_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool text_equal_any_case(const char *a, const char *b) {
    return b && text_starts_with_any_case(a, b) && a[strlen(b)] == '\0';
}

static const char *skip_separators(const char *text) {
    while (*text == ' ' || *text == '-' || *text == '_')
        text++;
    return text;
}

bool text_equal_loosely(const char *a, const char *b) {
    if (!a || !b)
        return false;
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (lower(*a) != lower(*b))
            return false;
        if (*a == '\0')
            return true;
    }
}

bool text_starts_with(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0;
}

bool text_starts_with_any_case(const char *text, const char *start) {
    if (!text)
        return false;
    for (; *start; text++, start++)
        if (lower(*text) != lower(*start))
            return false;
    return true;
}

bool text_ends_with(const char *text, const char *end) {
    return text && strlen(text) >= strlen(end) &&
           text_equal(text + strlen(text) - strlen(end), end);
}

bool text_is_empty(const char *text) {
    return !text || *text == '\0';
}

bool text_is_blank(const char *text) {
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

bool text_same(const char *a, const char *b) {
    return a == b || text_equal(a, b);
}

const char *text_find_bytes(const char *data, size_t size, const char *wanted, size_t wanted_size) {
    if (wanted_size == 0)
        return data;
    for (size_t at = 0; at + wanted_size <= size; at++) {
        const char *first = memchr(data + at, wanted[0], size - wanted_size - at + 1);
        if (!first || memcmp(first, wanted, wanted_size) == 0)
            return first;
        at = (size_t)(first - data);
    }
    return NULL;
}

char *text_trim(char *text) {
    const char *start = text + strspn(text, spaces);
    size_t length = strlen(start);
    while (length > 0 && strchr(spaces, start[length - 1]))
        length--;
    memmove(text, start, length);
    text[length] = '\0';
    return text;
}

char *text_lower(char *text) {
    for (char *c = text; *c; c++)
        *c = lower(*c);
    return text;
}

#include "base/string_list.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

void string_list_adopt(struct string_list *list, char *text) {
    list->items = memory_make_room(list->items, list->count + 1, &list->capacity, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void string_list_add(struct string_list *list, const char *text) {
    string_list_adopt(list, text_copy(text));
}

void string_list_format(struct string_list *list, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    string_list_adopt(list, buffer_take(&text));
}

void string_list_add_all(struct string_list *list, const struct string_list *more) {
    for (size_t i = 0; i < more->count; i++)
        string_list_add(list, more->items[i]);
}

void string_list_add_new(struct string_list *list, const char *text) {
    if (!string_list_has(list, text))
        string_list_add(list, text);
}

void string_list_add_all_new(struct string_list *list, const struct string_list *more) {
    for (size_t i = 0; i < more->count; i++)
        string_list_add_new(list, more->items[i]);
}

void string_list_split(struct string_list *list, const char *text, const char *separators) {
    while (*text) {
        size_t length = strcspn(text, separators);
        AUTO_FREE char *part = text_copy_part(text, length);
        if (*text_trim(part))
            string_list_adopt(list, STEAL(part));
        text += length + (text[length] != '\0');
    }
}

bool string_list_has(const struct string_list *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

static int compare_items(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void string_list_sort(struct string_list *list) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(char *), compare_items);
}

bool string_list_has_sorted(const struct string_list *list, const char *text) {
    return list->count > 0 &&
           bsearch(&text, list->items, list->count, sizeof(char *), compare_items);
}

char *string_list_join(const struct string_list *list, const char *separator) {
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_format(&joined, "%s%s", i > 0 ? separator : "", list->items[i]);
    return buffer_take(&joined);
}

void string_list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++)
        memory_free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}

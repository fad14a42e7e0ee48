/* base/string_list.h: a list that owns its strings. A zeroed list is empty.
 * A NULL follows the last item, so `items` serves as an argv or an environment. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct string_list {
    char **items;
    size_t count;
    size_t capacity;
};

#define AUTO_STRINGS AUTO(string_list_free)

/* Takes ownership of `text`. */
void string_list_adopt(struct string_list *list, char *text);
void string_list_add(struct string_list *list, const char *text);
void string_list_format(struct string_list *list, const char *format, ...) PRINTF_LIKE(2);
void string_list_add_all(struct string_list *list, const struct string_list *more);
/* These two pass over what the list has already. */
void string_list_add_new(struct string_list *list, const char *text);
void string_list_add_all_new(struct string_list *list, const struct string_list *more);
/* Adds each part between any of `separators`, trimmed; empty parts are dropped. */
void string_list_split(struct string_list *list, const char *text, const char *separators);

bool string_list_has(const struct string_list *list, const char *text);
/* By bytes. */
void string_list_sort(struct string_list *list);
/* string_list_has for a list that is sorted so. */
bool string_list_has_sorted(const struct string_list *list, const char *text);
char *string_list_join(const struct string_list *list, const char *separator);
void string_list_free(struct string_list *list);

/* base/text.h: C strings. A function that returns `char *` returns a new one unless it says so. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* NULL for NULL. */
char *text_copy(const char *text);
char *text_copy_part(const char *text, size_t length);
char *text_format(const char *format, ...) PRINTF_LIKE(1);
/* Frees *owner and puts a copy of `text`, which may be NULL, in its place. */
void text_replace(char **owner, const char *text);
/* Copies into an array, cutting what does not fit. */
void text_store(char *array, size_t capacity, const char *text);

/* The comparisons accept NULL, which equals nothing and starts with nothing. */
bool text_equal(const char *a, const char *b);
bool text_equal_any_case(const char *a, const char *b);
/* As people type names: ignores case, spaces, '-' and '_', so "Read-only" is "readonly". */
bool text_equal_loosely(const char *a, const char *b);
bool text_starts_with(const char *text, const char *start);
bool text_starts_with_any_case(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
bool text_is_empty(const char *text);
/* Empty, or only spaces, tabs and line ends. */
bool text_is_blank(const char *text);
/* As text_equal, but two NULLs are the same. */
bool text_same(const char *a, const char *b);

/* memmem, which not every platform has. */
const char *text_find_bytes(const char *data, size_t size, const char *wanted, size_t wanted_size);

/* These two change `text` in place and return it. */
char *text_trim(char *text);
char *text_lower(char *text);

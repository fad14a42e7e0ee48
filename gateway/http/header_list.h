/* gateway/http/header_list.h: HTTP headers, kept as a list of "Name: value". */
#pragma once

#include "base/string_list.h"

/* Adds a line in that form. False if it is no header, or holds a control character. */
bool header_list_add(struct string_list *headers, const char *line);
/* The first value of that name, or NULL. */
const char *header_list_get(const struct string_list *headers, const char *name);
/* Whether the line's name is among `patterns` (gateway/patterns.h). */
bool header_is_among(const char *line, const char *const *patterns);

/* base/json.h: the few things that jansson leaves to its callers. */
#pragma once

#include "base/string_list.h"
#include "base/units.h"

#include <jansson.h>
#include <stdint.h>

#define AUTO_JSON AUTO(json_decrefp)

/* A JSON string from any bytes, repaired if they are not UTF-8; null for NULL. */
json_t *json_text(const char *text);
json_t *json_text_sized(const char *bytes, size_t size);
json_t *json_from_strings(const struct string_list *list);
/* {"code", "message"} */
json_t *json_from_error(const struct error *err);
/* Sets "path", and "path_base64" too where the name is not UTF-8. */
void json_set_path(json_t *object, const char *path);

/* These give NULL, 0 or false where `object` is NULL or the field is missing or of another type. */
const char *json_get_text(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
void json_get_strings(const json_t *object, const char *key, struct string_list *out);

/* A whole number, or text as amount_parse takes it. */
MUST_CHECK bool json_read_amount(const json_t *value, enum unit unit, int64_t *out,
                                 struct error *err);

/* Parses an object; the error, ERROR_BAD_REQUEST, names `what` and the place. */
MUST_CHECK bool json_parse_object(const char *bytes, size_t size, const char *what, json_t **out,
                                  struct error *err);
/* On one line. */
char *json_to_text(const json_t *value);

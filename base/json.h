/* base/json.h: the few things that jansson leaves to its callers. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"
#include "base/units.h"

#include <jansson.h>
#include <stdint.h>

#define AUTO_JSON AUTO(json_decrefp)
/* For jansson's writers, which would give 0.1 as 0.10000000000000001. */
#define JSON_SHORT_REALS JSON_REAL_PRECISION(15)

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
/* `fallback` where json_get_text gives NULL. */
const char *json_get_text_or(const json_t *object, const char *key, const char *fallback);

/* JSON has dollars where the code has nanodollars. */
json_t *json_dollars(int64_t nanodollars);
int64_t json_get_dollars(const json_t *object, const char *key);

/* A number, or text as rate_parse takes it. */
MUST_CHECK bool json_read_rate(const json_t *value, int64_t *out, struct error *err);
/* A number, or text as amount_parse takes it. */
MUST_CHECK bool json_read_amount(const json_t *value, enum unit unit, int64_t *out,
                                 struct error *err);

/* A tree can take 80 times the bytes of its text, so all parsing is done by these four, which
 * reckon its size first. These two allow 16 times, which the list of a run's changes needs. */

/* An object or an array. NULL if the text is not valid, or too dense. */
json_t *json_parse(const char *bytes, size_t size);
/* The error, ERROR_BAD_REQUEST or ERROR_TOO_LARGE, names `what` and the place. */
MUST_CHECK bool json_parse_object(const char *bytes, size_t size, const char *what, json_t **out,
                                  struct error *err);

/* These two allow strings of any length, and a fixed amount besides. */

/* As json_parse_object. */
MUST_CHECK bool json_parse_request(const char *bytes, size_t size, const char *what, json_t **out,
                                   struct error *err);
/* For picking fields out of another program's text. If that is too dense, its largest arrays and
 * objects are first emptied in place. Every number becomes a real, so none is too large. */
json_t *json_parse_pruned(struct buffer *text);

/* On one line. */
char *json_to_text(const json_t *value);

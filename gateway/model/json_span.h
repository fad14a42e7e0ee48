/* gateway/model/json_span.h: reads JSON where it lies, so that what is passed on keeps its bytes.
 * A tree would round numbers, hide repeated names and choke on half a surrogate pair. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

/* Checks the structure of a whole document and gives its value, without the space around it.
 * Everything below takes only such a value, or one found inside it. */
MUST_CHECK bool json_span_parse(struct span document, struct span *out);

bool json_span_is_object(struct span value);
bool json_span_is_array(struct span value);
bool json_span_is_string(struct span value);
/* Compares the bytes, as with "true" or "null". */
bool json_span_is(struct span value, const char *literal);
/* Null, false or an empty list: as good as left out. */
bool json_span_is_unset(struct span value);
/* The whole part of a number, up to a billion; 0 for anything else. */
int64_t json_span_count(struct span value);
/* As json_span_text, but cut to fit, and empty for what is no string. False for a bad escape. */
bool json_span_store(struct span value, char *text, size_t capacity);
/* NULL unless it is a string. What a C string can't hold becomes U+FFFD. */
char *json_span_text(struct span value);

/* Steps through an object's members or an array's items; any other value has none. */
struct json_walk {
    struct span rest;
    bool in_object;
    /* Decoded, and cut if it is long. Empty in an array. */
    char name[64];
    /* The name as it was written, up to the value. */
    struct span label;
    struct span value;
};

struct json_walk json_walk(struct span container);
bool json_next(struct json_walk *walk);
/* json_next in two halves, so that a walk into every value reads each byte once. Between them,
 * `value` runs on past its end, and is fit only to be walked or asked for its kind. `inner` is a
 * finished walk of it, or NULL. */
bool json_begin_entry(struct json_walk *walk);
void json_end_entry(struct json_walk *walk, const struct json_walk *inner);
/* Servers differ in which spellings of a name they take, and in which of two they keep. So these
 * find every member that any of them might: "toolChoice" and "TOOL_CHOICE" for "tool_choice".
 * `name` starts with a lower-case letter. */
bool json_name_is(const char *found, const char *name);
bool json_next_named(struct json_walk *walk, const char *name);
/* The last such member's value, or "null". */
struct span json_span_get(struct span object, const char *name);

/* Turns the entry and its comma into spaces, in a document that must be writable. That takes no
 * memory, and every span of the document stays good. */
void json_erase_entry(const struct json_walk *walk);

/* For copying. Each first adds the comma, if `out` needs one. */
void json_copy_label(struct buffer *out, const struct json_walk *walk);
void json_copy_entry(struct buffer *out, const struct json_walk *walk);

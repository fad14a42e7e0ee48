/* agents/descriptor/schema.h: checks JSON against a table of fields, and names the first one that
 * is wrong. */
#pragma once

#include "base/json.h"

enum shape {
    SHAPE_NUMBER,
    SHAPE_TEXT,
    SHAPE_TEXT_LIST,
    /* An object of any names, each with a text. */
    SHAPE_TEXT_MAP,
    /* A text, a list of lines, or an object to be written as JSON. */
    SHAPE_CONTENT,
    SHAPE_CONTENT_MAP,
    SHAPE_OBJECT,
    SHAPE_OBJECT_LIST,
};

typedef bool text_check(const char *text, struct error *err);

/* A table of these ends with a NULL name. Any object may also have a "note", for its reader. */
struct field {
    const char *name;
    enum shape shape;
    bool required;
    /* For each text in the value, and for each name of a map. */
    text_check *check;
    text_check *check_name;
    /* Of an object, or of each object in a list. */
    const struct field *fields;
};

/* Fails with ERROR_BAD_DESCRIPTOR and a message such as "launch[2].when: …". */
MUST_CHECK bool schema_check(json_t *object, const struct field *fields, struct error *err);

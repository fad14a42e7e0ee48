/* agents/descriptor/template.h: fills the {placeholders} in a descriptor's text.
 * It makes one pass, so braces in a prompt stay as they are. */
#pragma once

#include "base/json.h"

enum placeholder {
    PLACEHOLDER_PROJECT,
    PLACEHOLDER_HOME,
    PLACEHOLDER_GATEWAY,
    PLACEHOLDER_KEY,
    PLACEHOLDER_MODEL,
    PLACEHOLDER_SESSION,
    PLACEHOLDER_PROMPT,
    PLACEHOLDER_INSTRUCTIONS,
    PLACEHOLDER_TOOLS,
    PLACEHOLDER_SETTINGS,
    PLACEHOLDER_COMMAND,
    PLACEHOLDER_COMMAND_TEXT,
    PLACEHOLDER_EFFORT,
    PLACEHOLDER_ATTACHMENTS,
    PLACEHOLDER_IMAGES,
    PLACEHOLDER_CONTENT_BLOCKS,
    PLACEHOLDER_IMAGE_TYPE,
    PLACEHOLDER_IMAGE_DATA,
    PLACEHOLDER_IMAGE_PATH,
    PLACEHOLDER_COUNT
};

/* NULL reads as empty. */
struct template_values {
    const char *of[PLACEHOLDER_COUNT];
};

/* Refuses a {lower_case} word that is no placeholder. Other braces are plain text. */
MUST_CHECK bool template_check(const char *text, struct error *err);
char *template_fill(const char *text, const struct template_values *values);
/* A copy of `value` with each of its strings filled. */
json_t *template_fill_json(json_t *value, const struct template_values *values);

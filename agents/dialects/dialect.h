/* agents/dialects/dialect.h: the ways in which CLIs print what they do. One file reads each. */
#pragma once

#include "agents/dialects/transcript.h"
#include "base/text.h"

struct dialect {
    const char *name;
    /* Reads one line of JSON. Without it the output is the answer, and the exit code the verdict.
     */
    void (*read_event)(struct transcript *transcript, const json_t *event);
    /* A JSON file that the agent leaves in its home, or NULL, and what reads it. */
    const char *report;
    void (*read_report)(struct transcript *transcript, const json_t *report);
};

extern const struct dialect dialect_antigravity, dialect_claude, dialect_cline, dialect_codex,
    dialect_cursor, dialect_devin, dialect_gemini, dialect_text;

/* Ends with NULL. */
extern const struct dialect *const dialects[];

/* NULL for an unknown name. */
const struct dialect *dialect_find(const char *name);
MUST_CHECK bool dialect_check(const char *name, struct error *err);

/* Codex's app-server has the same items. */
enum tool_state codex_state_of_end(const json_t *item);

/* Whether the text field `key` is `value`. */
static inline bool event_has(const json_t *event, const char *key, const char *value) {
    return text_equal(json_get_text(event, key), value);
}

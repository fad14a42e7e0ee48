#include "agents/dialects/dialect.h"

#include "base/text.h"

const struct dialect dialect_text = {.name = "text"};

const struct dialect *const dialects[] = {
    &dialect_antigravity, &dialect_claude, &dialect_cline, &dialect_codex, &dialect_cursor,
    &dialect_devin,       &dialect_gemini, &dialect_text,  NULL,
};

const struct dialect *dialect_find(const char *name) {
    for (size_t i = 0; dialects[i]; i++)
        if (text_equal(dialects[i]->name, name))
            return dialects[i];
    return NULL;
}

bool dialect_check(const char *name, struct error *err) {
    if (dialect_find(name))
        return true;
    AUTO_BUFFER struct buffer known = {0};
    for (size_t i = 0; dialects[i]; i++)
        buffer_format(&known, "%s%s", i > 0 ? ", " : "", dialects[i]->name);
    return error_set(err, ERROR_BAD_DESCRIPTOR, "must be one of %s", buffer_text(&known));
}

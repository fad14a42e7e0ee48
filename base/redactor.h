/* base/redactor.h: takes known secrets out of text, also when it arrives in pieces. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

/* Adds one, unless it is known already or so short that it would match ordinary words. */
void secrets_add(struct string_list *secrets, const char *secret);
char *secrets_redact(const struct string_list *secrets, const char *text);

struct redactor {
    /* Borrowed, and may grow meanwhile. */
    const struct string_list *secrets;
    /* What may be the start of a secret, or of a character. */
    struct buffer held;
};

/* Adds to `out` what is now known to be safe. */
void redactor_feed(struct redactor *redactor, const char *bytes, size_t size, struct buffer *out);
/* There is no more: adds what was held. */
void redactor_finish(struct redactor *redactor, struct buffer *out);

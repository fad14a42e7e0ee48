/* gateway/redactor.h: keeps a secret out of bytes that pass by, however they are cut into pieces.
 */
#pragma once

#include "base/stream.h"

struct redactor {
    /* Borrowed. With NULL everything passes. */
    const char *secret;
    /* The last bytes seen, for as long as they may be the start of the secret. */
    struct buffer held;
};

void redactor_add(struct redactor *redactor, struct span bytes, struct buffer *out);
/* Passes on what is held, and frees the redactor. */
void redactor_end(struct redactor *redactor, struct buffer *out);

char *redact_text(const char *secret, const char *text);

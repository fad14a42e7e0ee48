#include "gateway/redactor.h"

#include "base/memory.h"
#include "base/text.h"

static size_t unfinished_size(const char *secret, const char *bytes, size_t size) {
    for (size_t length = SMALLER(size, strlen(secret) - 1); length > 0; length--)
        if (bytes[size - length] == secret[0] && memcmp(bytes + size - length, secret, length) == 0)
            return length;
    return 0;
}

void redactor_add(struct redactor *redactor, struct span bytes, struct buffer *out) {
    const char *secret = redactor->secret;
    if (text_is_empty(secret)) {
        buffer_add(out, bytes.data, bytes.size);
        return;
    }
    struct buffer *held = &redactor->held;
    buffer_add(held, bytes.data, bytes.size);
    const char *rest = buffer_text(held);
    const char *end = rest + held->size;
    const char *found = NULL;
    while ((found = text_find_bytes(rest, (size_t)(end - rest), secret, strlen(secret)))) {
        buffer_add(out, rest, (size_t)(found - rest));
        buffer_add_text(out, "[the host's key]");
        rest = found + strlen(secret);
    }
    size_t kept = unfinished_size(secret, rest, (size_t)(end - rest));
    buffer_add(out, rest, (size_t)(end - rest) - kept);
    buffer_drop_front(held, held->size - kept);
}

void redactor_end(struct redactor *redactor, struct buffer *out) {
    buffer_add(out, buffer_text(&redactor->held), redactor->held.size);
    buffer_free(&redactor->held);
}

char *redact_text(const char *secret, const char *text) {
    struct redactor redactor = {.secret = secret};
    struct buffer out = {0};
    redactor_add(&redactor, (struct span){text, strlen(text)}, &out);
    redactor_end(&redactor, &out);
    return buffer_take(&out);
}

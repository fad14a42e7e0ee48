#include "base/redactor.h"

#include "base/memory.h"
#include "base/utf8.h"

enum { SHORTEST_SECRET = 8 };

void secrets_add(struct string_list *secrets, const char *secret) {
    if (secret && strlen(secret) >= SHORTEST_SECRET)
        string_list_add_new(secrets, secret);
}

struct match {
    /* Of the longest secret that is there in full. */
    size_t length;
    /* The bytes end within one. */
    bool unfinished;
};

static struct match match_at(const struct string_list *secrets, const char *bytes, size_t size) {
    struct match match = {0};
    for (size_t i = 0; i < secrets->count; i++) {
        if (*secrets->items[i] != *bytes)
            continue;
        size_t length = strlen(secrets->items[i]);
        if (memcmp(bytes, secrets->items[i], SMALLER(length, size)) != 0)
            continue;
        if (length > size)
            match.unfinished = true;
        else
            match.length = LARGER(match.length, length);
    }
    return match;
}

static void release(struct redactor *redactor, bool is_last, struct buffer *out) {
    const char *bytes = buffer_text(&redactor->held);
    size_t size = redactor->held.size;
    size_t end = is_last ? size : utf8_whole_size(bytes, size);
    size_t released = 0;
    size_t at = redactor->secrets->count > 0 ? 0 : end;
    while (at < end) {
        struct match match = match_at(redactor->secrets, bytes + at, size - at);
        if (match.unfinished && !is_last)
            break;
        if (match.length == 0) {
            at++;
            continue;
        }
        buffer_add(out, bytes + released, at - released);
        buffer_add_text(out, "[redacted]");
        released = at += match.length;
    }
    buffer_add(out, bytes + released, at - released);
    buffer_drop_front(&redactor->held, at);
}

void redactor_feed(struct redactor *redactor, const char *bytes, size_t size, struct buffer *out) {
    buffer_add(&redactor->held, bytes, size);
    release(redactor, false, out);
}

void redactor_finish(struct redactor *redactor, struct buffer *out) {
    release(redactor, true, out);
    buffer_free(&redactor->held);
}

char *secrets_redact(const struct string_list *secrets, const char *text) {
    struct redactor redactor = {.secrets = secrets};
    struct buffer redacted = {0};
    buffer_add_text(&redactor.held, text);
    redactor_finish(&redactor, &redacted);
    return buffer_take(&redacted);
}

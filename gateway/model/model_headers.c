#include "gateway/model/model_headers.h"

#include "base/redactor.h"
#include "base/text.h"
#include "gateway/http/header_list.h"
#include "policy/key_headers.h"

/* None that picks an account, a project, a model or a method. */
static const char *const request_headers[] = {
    "accept",
    "user-agent",
    "anthropic-version",
    "anthropic-beta",
    "openai-beta",
    "x-stainless-*",
    "x-goog-api-client",
    "x-app",
    "originator",
    "session_id",
    "session-id",
    "x-codex-turn-state",
    "x-openai-internal-codex-responses-lite",
    "x-grok-conv-id",
    "http-referer",
    "x-title",
    NULL,
};

/* None that sets a cookie or names the host's account. */
static const char *const reply_headers[] = {
    "content-type",   "cache-control",      "retry-after",  "retry-after-ms",
    "x-should-retry", "request-id",         "x-request-id", "anthropic-ratelimit-*",
    "x-ratelimit-*",  "x-codex-turn-state", NULL,
};

static const char *const key_labels[] = {
    [API_ANTHROPIC] = "x-api-key: ",
    [API_OPENAI] = "Authorization: Bearer ",
    [API_GOOGLE] = "x-goog-api-key: ",
};

void model_keys_presented(const struct string_list *headers, const char *target,
                          struct string_list *out) {
    for (const char *const *name = key_headers; *name; name++) {
        const char *key = key_header_read(*name, header_list_get(headers, *name));
        if (key)
            string_list_add(out, key);
    }
    for (const char *mark = strchr(target, '?'); mark; mark = strchr(mark + 1, '&'))
        if (text_starts_with(mark + 1, "key=")) {
            const char *key = mark + strlen("?key=");
            string_list_adopt(out, text_copy_part(key, strcspn(key, "&")));
            break;
        }
}

bool model_headers_for_provider(const struct share *share, const struct string_list *sent,
                                struct string_list *out, struct error *err) {
    for (size_t i = 0; i < sent->count; i++)
        if (header_is_among(sent->items[i], request_headers))
            header_list_add(out, sent->items[i]);
    if (text_is_empty(share->key))
        return true;
    AUTO_FREE char *key_line = text_format("%s%s", key_labels[share->api], share->key);
    return header_list_add(out, key_line) ||
           error_set(err, ERROR_HOST_KEY,
                     "the host's key for %s holds a line break; the host should share it again",
                     share->name);
}

void model_headers_for_caller(const struct string_list *received, const struct string_list *secrets,
                              struct string_list *out) {
    for (size_t i = 0; i < received->count; i++)
        if (header_is_among(received->items[i], reply_headers)) {
            AUTO_FREE char *line = secrets_redact(secrets, received->items[i]);
            header_list_add(out, line);
        }
}

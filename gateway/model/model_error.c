#include "gateway/model/model_error.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/patterns.h"

#include <ctype.h>

#define WORKSPACE_HEADER "anthropic-workspace-id"
#define WORKSPACE_KEY "a key that was made inside a workspace"

/* An id starts with one of the first, or follows one of the second. */
static const char *const id_prefixes[] = {"org-*", "org_*", "proj_*", "wrkspc_*", "user_*", NULL};
static const char *const id_labels[] = {
    "org",      "org_id", "organization*", "organisation*", "team*", "workspace*", "account*",
    "project*", NULL,
};

/* Google and xAI answer a bad key with 400 or 403. */
static const char *const bad_key_signs[] = {
    "API_KEY_INVALID",
    "API key was reported as leaked",
    "Incorrect API key provided",
};

static const struct error_kind {
    unsigned status;
    const char *type;
    const char *google_status;
} kinds[] = {
    {400, "invalid_request_error", "INVALID_ARGUMENT"},
    {401, "authentication_error", "UNAUTHENTICATED"},
    {403, "permission_error", "PERMISSION_DENIED"},
    {404, "not_found_error", "NOT_FOUND"},
    {413, "request_too_large", "INVALID_ARGUMENT"},
    {429, "rate_limit_error", "RESOURCE_EXHAUSTED"},
    /* Any other. */
    {0, "api_error", "UNAVAILABLE"},
};

static bool refuses_key(unsigned status, const char *body) {
    for (size_t i = 0; i < COUNT_OF(bad_key_signs); i++)
        if ((status == 400 || status == 403) && strstr(body, bad_key_signs[i]))
            return true;
    return status == 401;
}

/* Providers quote a key's first and last characters around a mask. */
static char *without_masked_words(const char *message) {
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, message, " \n");
    for (size_t i = 0; i < words.count; i++) {
        const char *dots = strstr(words.items[i], "...");
        if (strstr(words.items[i], "**") || (dots && dots[3] != '\0'))
            text_replace(&words.items[i], "[redacted]");
    }
    return string_list_join(&words, " ");
}

bool model_error_check_key(const struct share *share, unsigned status, const char *body,
                           struct error *err) {
    if (status == 400 && strstr(body, WORKSPACE_HEADER))
        return error_set(err, ERROR_HOST_KEY,
                         "the host's key for %s belongs to no one workspace, so the provider wants "
                         "the header " WORKSPACE_HEADER ", which is not relayed; your own token is "
                         "fine, and the host can set " WORKSPACE_KEY " with `guestroom share %s "
                         "--key-file FILE`",
                         share->name, share->name);
    if (!refuses_key(status, body))
        return true;
    AUTO_JSON json_t *reply = json_parse(body, strlen(body));
    const json_t *error = json_object_get(reply, "error");
    const char *message =
        json_is_string(error) ? json_string_value(error) : json_get_text(error, "message");
    AUTO_FREE char *said = without_masked_words(message ? message : "no reason given");
    return error_set(err, ERROR_HOST_KEY,
                     "the provider refused the host's key for %s (HTTP %u: %.400s); your own token "
                     "is fine, and the host can set a working key with `guestroom share %s "
                     "--key-file FILE`",
                     share->name, status, said, share->name);
}

const char *model_error_wanted_key(const struct error *err) {
    return strstr(err->message, WORKSPACE_KEY) ? WORKSPACE_KEY : "a working key";
}

static bool is_word_byte(char next) {
    return isalnum((unsigned char)next) || next == '-' || next == '_';
}

/* Neither "user_location" nor "your organization: 30,000 tokens" holds one. */
static bool is_account_id(const char *word, const char *word_before) {
    size_t length = strlen(word);
    if (length < 8)
        return false;
    if (patterns_match(id_prefixes, word))
        return word[3] == '-' || strpbrk(word, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return patterns_match(id_labels, word_before) && strspn(word, "0123456789abcdef-") == length;
}

void model_error_hide_account(struct span error, struct buffer *out) {
    char before[64] = "";
    for (size_t at = 0, size; at < error.size; at += size) {
        const char *start = error.data + at;
        for (size = 0; at + size < error.size && is_word_byte(start[size]);)
            size++;
        if (size == 0) {
            /* The "n" of a "\n" starts no word. */
            size = *start == '\\' && at + 1 < error.size ? 2 : 1;
            buffer_add(out, start, size);
            continue;
        }
        char word[sizeof before] = "";
        memcpy(word, start, SMALLER(size, sizeof word - 1));
        /* A number may be one of JSON's own, and must then stay a number. */
        if (is_account_id(word, before))
            buffer_add_text(out, strspn(word, "0123456789") == size ? "0" : "[redacted]");
        else
            buffer_add(out, start, size);
        memcpy(before, word, sizeof before);
    }
}

unsigned model_error_status(const struct error *err) {
    return err->code == ERROR_HOST_KEY ? 401 : error_http_status(err->code);
}

bool model_error_is_final(const struct error *err) {
    return err->code == ERROR_QUOTA || err->code == ERROR_HOST_KEY ||
           err->code == ERROR_SHARING_OFF;
}

char *model_error_body(const struct error *err) {
    const struct error_kind *kind = kinds;
    while (kind->status != 0 && kind->status != model_error_status(err))
        kind++;
    json_t *error = json_from_error(err);
    json_object_set_new(error, "type", json_string(kind->type));
    json_object_set_new(error, "status", json_string(kind->google_status));
    AUTO_JSON json_t *body = json_pack("{ss so}", "type", "error", "error", error);
    return json_to_text(body);
}

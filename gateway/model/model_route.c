#include "gateway/model/model_route.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/patterns.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* Below the API's version. A '*' stands for a model. */
static const struct route_row {
    enum model_api api;
    enum route_kind kind;
    const char *path;
} routes[] = {
    {API_ANTHROPIC, ROUTE_INFERENCE, "/messages"},
    {API_ANTHROPIC, ROUTE_TOKEN_COUNT, "/messages/count_tokens"},
    {API_ANTHROPIC, ROUTE_CHAT, "/chat/completions"},
    {API_ANTHROPIC, ROUTE_MODEL_LIST, "/models"},
    {API_ANTHROPIC, ROUTE_MODEL, "/models/*"},

    {API_OPENAI, ROUTE_CHAT, "/chat/completions"},
    {API_OPENAI, ROUTE_CHAT, "/completions"},
    {API_OPENAI, ROUTE_INFERENCE, "/responses"},
    {API_OPENAI, ROUTE_INFERENCE, "/responses/compact"},
    {API_OPENAI, ROUTE_TOKEN_COUNT, "/responses/input_tokens"},
    {API_OPENAI, ROUTE_INFERENCE, "/embeddings"},
    /* xAI, OpenRouter, Ollama and llama.cpp speak Anthropic's dialect too. */
    {API_OPENAI, ROUTE_INFERENCE, "/messages"},
    {API_OPENAI, ROUTE_TOKEN_COUNT, "/messages/count_tokens"},
    {API_OPENAI, ROUTE_MODEL_LIST, "/models"},
    {API_OPENAI, ROUTE_MODEL, "/models/*"},

    {API_GOOGLE, ROUTE_INFERENCE, "/models/*:generateContent"},
    {API_GOOGLE, ROUTE_INFERENCE, "/models/*:streamGenerateContent"},
    {API_GOOGLE, ROUTE_INFERENCE, "/models/*:embedContent"},
    {API_GOOGLE, ROUTE_INFERENCE, "/models/*:batchEmbedContents"},
    {API_GOOGLE, ROUTE_TOKEN_COUNT, "/models/*:countTokens"},
    {API_GOOGLE, ROUTE_MODEL_LIST, "/models"},
    {API_GOOGLE, ROUTE_MODEL, "/models/*"},
};

static const char *const versions[] = {"/v1beta", "/v1alpha", "/v1"};

/* Any other is dropped: Google reads the key, the method and the call's own fields from a query. */
static const char *const query_fields[] = {
    "beta=*",     "alt=sse",     "alt=json",      "limit=*",          "after_id=*", "before_id=*",
    "pageSize=*", "pageToken=*", "api-version=*", "client_version=*", NULL,
};

static bool is_model_name(enum model_api api, const char *name) {
    /* At Google, a colon starts a method. */
    const char *allowed = api == API_GOOGLE ? WORD_CHARACTERS : WORD_CHARACTERS ":@";
    return *name != '\0' && *name != '.' && name[strspn(name, allowed)] == '\0';
}

static bool row_matches(const struct route_row *row, const char *path, char **model) {
    const char *star = strchr(row->path, '*');
    if (!star)
        return text_equal(path, row->path);
    size_t before = (size_t)(star - row->path);
    if (strncmp(path, row->path, before) != 0 || !text_ends_with(path + before, star + 1))
        return false;
    AUTO_FREE char *name = text_copy_part(path + before, strlen(path + before) - strlen(star + 1));
    if (!is_model_name(row->api, name))
        return false;
    *model = STEAL(name);
    return true;
}

/* Returns "" for a path that starts with none. */
static const char *version_of(enum model_api api, const char *path) {
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (text_starts_with(path, versions[i]) && path[strlen(versions[i])] == '/' &&
            (api == API_GOOGLE || text_equal(versions[i], "/v1")))
            return versions[i];
    return "";
}

/* OpenAI's SDK takes a base URL with the version, and the others' without. Either is forgiven. */
static void add_base(struct buffer *url, const struct share *share, const char *version) {
    buffer_add_text(url, share->base_url);
    while (text_ends_with(url->data, "/"))
        buffer_resize(url, url->size - 1);
    const char *scheme_end = strstr(buffer_text(url), "://");
    bool has_path = scheme_end && strchr(scheme_end + 3, '/');
    if (share->api == API_OPENAI) {
        buffer_add_text(url, has_path ? "" : version);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (has_path && text_ends_with(url->data, versions[i]))
            return;
    buffer_add_text(url, *version ? version : share->api == API_GOOGLE ? "/v1beta" : "/v1");
}

static void add_query(struct buffer *url, const struct share *share, enum route_kind kind,
                      const char *target) {
    AUTO_STRINGS struct string_list asked = {0};
    AUTO_STRINGS struct string_list kept = {0};
    const char *mark = strchr(target, '?');
    string_list_split(&asked, mark ? mark + 1 : "", "&");
    for (size_t i = 0; i < asked.count; i++) {
        const char *field = asked.items[i];
        if (patterns_match(query_fields, field) && !field[strspn(field, WORD_CHARACTERS "=%+")])
            string_list_add(&kept, field);
    }
    /* An SDK stops at a page that the filter left empty, so ask for one page with all of them. */
    if (kind == ROUTE_MODEL_LIST && share->models.count > 0 && kept.count == 0 &&
        share->api != API_OPENAI)
        string_list_add(&kept, share->api == API_GOOGLE ? "pageSize=1000" : "limit=1000");

    for (size_t i = 0; i < kept.count; i++)
        buffer_format(url, "%c%s", i == 0 ? '?' : '&', kept.items[i]);
}

bool model_route_find(const struct share *share, const char *method, const char *target,
                      struct model_route *out, struct error *err) {
    AUTO_FREE char *full_path = text_copy_part(target, strcspn(target, "?"));
    const char *version = version_of(share->api, full_path);
    const char *path = full_path + strlen(version);
    for (const struct route_row *row = routes; row < routes + COUNT_OF(routes); row++) {
        char *model = NULL;
        if (row->api != share->api || !share->base_url ||
            !text_equal(method, route_takes_body(row->kind) ? "POST" : "GET") ||
            !row_matches(row, path, &model))
            continue;
        struct buffer url = {0};
        add_base(&url, share, version);
        buffer_add_text(&url, path);
        add_query(&url, share, row->kind, target);
        *out = (struct model_route){row->kind, buffer_take(&url), model};
        return true;
    }
    if (share->api == API_GOOGLE && text_starts_with(path, "/interactions"))
        return error_set(
            err, ERROR_BLOCKED,
            "Google's interactions are not relayed, since they are stored in the host's "
            "account and can run agents that it could neither count nor end; call "
            ":generateContent instead");
    return error_set(err, ERROR_BLOCKED,
                     "%.16s %.200s is not relayed: the host lends only inference and the model "
                     "list of %s",
                     method, *full_path ? full_path : "/", share->name);
}

void model_route_free(struct model_route *route) {
    free(route->url);
    free(route->model);
    *route = (struct model_route){0};
}

bool model_route_is_optional(const char *path) {
    return text_equal(path, "/") || text_equal(path, "/v1/api-key") ||
           text_equal(path, "/api/hello");
}

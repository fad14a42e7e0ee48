#include "policy/share.h"

#include "base/memory.h"
#include "base/text.h"

const struct provider providers[PROVIDER_COUNT] = {
    {"anthropic", API_ANTHROPIC, "https://api.anthropic.com", "ANTHROPIC_API_KEY",
     "ANTHROPIC_BASE_URL"},
    {"google", API_GOOGLE, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY",
     "GOOGLE_GEMINI_BASE_URL"},
    {"openai", API_OPENAI, "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
    {"xai", API_OPENAI, "https://api.x.ai/v1", "XAI_API_KEY", "XAI_BASE_URL"},
};

static const char *const api_names[] = {
    [API_NONE] = "none",
    [API_ANTHROPIC] = "anthropic",
    [API_OPENAI] = "openai",
    [API_GOOGLE] = "google",
};

void share_free(struct share *share) {
    free(share->name);
    free(share->path);
    memory_free(share->base_url);
    memory_free(share->key);
    string_list_free(&share->models);
    *share = (struct share){0};
}

struct share share_copy(const struct share *share) {
    struct share copy = *share;
    copy.name = text_copy(share->name);
    copy.path = text_copy(share->path);
    copy.base_url = text_copy(share->base_url);
    copy.key = text_copy(share->key);
    copy.models = (struct string_list){0};
    string_list_add_all(&copy.models, &share->models);
    return copy;
}

bool share_equal(const struct share *a, const struct share *b) {
    AUTO_FREE char *a_models = string_list_join(&a->models, ",");
    AUTO_FREE char *b_models = string_list_join(&b->models, ",");
    return text_same(a->name, b->name) && a->kind == b->kind && a->enabled == b->enabled &&
           text_same(a->path, b->path) && a->api == b->api && text_same(a->base_url, b->base_url) &&
           text_same(a->key, b->key) && a->login == b->login && text_equal(a_models, b_models);
}

bool share_allows_model(const struct share *share, const char *model) {
    return share->models.count == 0 || string_list_has(&share->models, model);
}

const char *share_kind_name(enum share_kind kind) {
    return kind == SHARE_AGENT ? "agent" : "provider";
}

const char *model_api_name(enum model_api api) {
    return api_names[api];
}

bool model_api_parse(const char *name, enum model_api *out) {
    for (enum model_api api = 0; api < COUNT_OF(api_names); api++)
        if (text_equal_loosely(name, api_names[api])) {
            *out = api;
            return true;
        }
    return false;
}

const struct provider *provider_find(const char *name) {
    for (size_t i = 0; i < PROVIDER_COUNT; i++)
        if (text_equal(providers[i].name, name))
            return &providers[i];
    return NULL;
}

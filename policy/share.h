/* policy/share.h: one agent or provider that the host lends, and the model API behind it. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

enum share_kind { SHARE_AGENT, SHARE_PROVIDER };

/* A family of routes, key headers and usage fields. */
enum model_api { API_NONE, API_ANTHROPIC, API_OPENAI, API_GOOGLE };

/* Strings are owned, and NULL where they do not apply. */
struct share {
    char *name;
    enum share_kind kind;
    /* Switched off, a share keeps its settings. */
    bool enabled;
    /* The agent's program, as the operator gave it or as it was found; links are not resolved. */
    char *path;
    /* API_NONE where the gateway brokers no model calls: no model, a login, an exposed key. */
    enum model_api api;
    /* As the vendor's own SDK takes it. */
    char *base_url;
    char *key;
    /* Lends the host's signed-in CLI instead of a key. */
    bool login;
    /* Empty allows any model. The first is the default. */
    struct string_list models;
};

#define AUTO_SHARE AUTO(share_free)

void share_free(struct share *share);
struct share share_copy(const struct share *share);
bool share_equal(const struct share *a, const struct share *b);
bool share_allows_model(const struct share *share, const char *model);
/* "agent" or "provider". */
const char *share_kind_name(enum share_kind kind);

/* "none", "anthropic", "openai" or "google". */
const char *model_api_name(enum model_api api);
MUST_CHECK bool model_api_parse(const char *name, enum model_api *out);

struct provider {
    const char *name;
    enum model_api api;
    const char *base_url;
    /* Where the vendor's tools look for their key and base URL. */
    const char *key_variable;
    const char *url_variable;
};

enum { PROVIDER_COUNT = 4 };
extern const struct provider providers[PROVIDER_COUNT];
/* NULL for a name that is not built in. */
const struct provider *provider_find(const char *name);

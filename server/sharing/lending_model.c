#include "server/sharing/lending_model.h"

#include "auth/key_text.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"
#include "policy/host_rule.h"
#include "server/store/shares.h"

/* Errors do not quote the URL, which may hold a secret. */
static bool read_base_url(const char *typed, char **out, struct authority *authority,
                          struct error *err) {
    AUTO_FREE char *url = text_trim(text_copy(typed));
    if (!text_starts_with_any_case(url, "https://") && !text_starts_with_any_case(url, "http://"))
        return error_set(err, ERROR_USAGE, "the base URL must start with https:// or http://");
    if (strstr(url, "?api-version="))
        return error_set(err, ERROR_USAGE,
                         "a base URL can't hold ?api-version; for Azure, give the one that needs "
                         "none: https://RESOURCE.openai.azure.com/openai/v1");
    for (const char *c = url; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("?#\\", *c))
            return error_set(err, ERROR_USAGE,
                             "the base URL must be plain ASCII, with no space, '?' or '#'");
    char *start = strstr(url, "://") + strlen("://");
    AUTO_FREE char *address = text_copy_part(start, strcspn(start, "/"));
    if (!authority_parse(address, authority))
        return error_set(err, ERROR_USAGE,
                         "the base URL must name a host and maybe a port, and no user or password");

    while (text_ends_with(start, "/"))
        start[strlen(start) - 1] = '\0';
    AUTO_FREE char *scheme = text_lower(text_copy_part(url, (size_t)(start - url)));
    *out = text_format("%s%s", scheme, start);
    return true;
}

static bool set_base_url(const char *typed, struct lending *lending, struct error *err) {
    AUTO_FREE char *url = NULL;
    struct authority authority = {0};
    if (!text_equal_any_case(typed, "default") && !read_base_url(typed, &url, &authority, err))
        return false;
    if (text_starts_with(url, "http://") && !host_is_loopback(authority.host))
        string_list_format(&lending->warnings,
                           "%s is not HTTPS, so the key and every prompt cross the network "
                           "unencrypted.",
                           url);
    text_replace(&lending->share.base_url, url);
    return true;
}

static bool set_key(const char *bytes, size_t size, const char *variable, const char *source,
                    struct share *share, struct error *err) {
    AUTO_FREE char *key = NULL;
    if (!key_text_parse(bytes, size, variable, source, &key, err))
        return false;
    text_replace(&share->key, key);
    return true;
}

/* A key goes only to the address that it was shared for. */
static bool borrow_from_share(struct store *store, const struct provider *provider,
                              struct lending *lending) {
    struct share *share = &lending->share;
    AUTO_SHARE struct share lender = {0};
    struct error absent;
    if (!provider || !shares_get(store, provider->name, &lender, &absent) || !lender.key ||
        (share->base_url && !text_equal(share->base_url, lender.base_url)))
        return false;
    text_replace(&share->key, lender.key);
    text_replace(&share->base_url, lender.base_url);
    string_list_format(&lending->notes, "It uses a copy of the key of your %s share.",
                       provider->name);
    return true;
}

/* Likewise: the key is for the base URL in the variable beside it, or else for the vendor. */
static bool borrow_from_variable(struct key_places places, struct lending *lending,
                                 struct error *err) {
    struct share *share = &lending->share;
    const struct provider *provider = places.provider;
    const char *key = places.variable ? os_env(places.variable) : NULL;
    const char *url = provider ? os_env(provider->url_variable) : NULL;
    const char *its_address = url || !provider ? url : provider->base_url;
    if (!key || (share->base_url && !text_equal(share->base_url, its_address)))
        return true;
    AUTO_FREE char *source = text_format("$%s", places.variable);
    if (!set_key(key, strlen(key), places.variable, source, share, err))
        return false;
    string_list_format(&lending->notes, "It uses a copy of the key in %s.", source);
    if (!url || share->base_url)
        return true;
    string_list_format(&lending->notes, "Its base URL is that in $%s.", provider->url_variable);
    return set_base_url(url, lending, err) || error_prefix(err, "$%s", provider->url_variable);
}

static void set_models(const char *typed, struct share *share) {
    AUTO_STRINGS struct string_list names = {0};
    if (!text_equal_loosely(typed, "all") && !text_equal_loosely(typed, "any"))
        string_list_split(&names, typed, ",; \t\r\n\"'");
    string_list_free(&share->models);
    for (size_t i = 0; i < names.count; i++)
        string_list_add_new(&share->models, names.items[i]);
}

bool lending_choose_model(struct store *store, const struct lending_request *request,
                          struct key_places places, struct lending *lending, struct error *err) {
    struct share *share = &lending->share;
    if (request->models)
        set_models(request->models, share);
    if (request->base_url && !set_base_url(request->base_url, lending, err))
        return false;
    if (request->key_text)
        return set_key(buffer_text(request->key_text), request->key_text->size, places.variable,
                       request->key_source, share, err);
    return share->key || share->login || borrow_from_share(store, places.provider, lending) ||
           borrow_from_variable(places, lending, err);
}

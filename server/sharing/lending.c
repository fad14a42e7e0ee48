#include "server/sharing/lending.h"

#include "agents/agent.h"
#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "server/sharing/lending_model.h"
#include "server/sharing/trial_start.h"
#include "server/store/shares.h"

enum { NAME_MOST_BYTES = 64 };

static bool check_name(const char *name, struct error *err) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
    if (name[length] != '\0' || length > NAME_MOST_BYTES || strchr("-_.", *name) ||
        text_equal(name, "on") || text_equal(name, "off"))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" can't be a share's name; use up to %d letters, digits and dashes",
                         name, NAME_MOST_BYTES);
    return true;
}

static bool unknown_name(struct store *store, const char *name, struct error *err) {
    AUTO_STRINGS struct string_list known = {0};
    if (!agent_names(store_folder(store), &known, err))
        return false;
    for (size_t i = 0; i < PROVIDER_COUNT; i++)
        string_list_add(&known, providers[i].name);
    const char *guess = spelling_nearest(name, &known);
    if (guess)
        return error_set(err, ERROR_USAGE,
                         "no agent or provider is called \"%s\"; did you mean %s?", name, guess);
    AUTO_FREE char *all = string_list_join(&known, ", ");
    return error_set(err, ERROR_USAGE,
                     "no agent or provider is called \"%s\"; choose from %s, or give --base-url "
                     "for a provider of your own",
                     name, all);
}

static bool choose_api(const struct lending_request *request, const struct provider *provider,
                       struct share *share, struct error *err) {
    enum model_api api = provider ? provider->api : share->api ? share->api : API_OPENAI;
    if (request->api && (!model_api_parse(request->api, &api) || api == API_NONE))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not an API; choose openai, anthropic or google", request->api);
    if (provider && api != provider->api)
        return error_set(err, ERROR_USAGE, "%s always speaks the %s API; leave out --api",
                         share->name, model_api_name(provider->api));
    share->api = api;
    return true;
}

static bool prepare_provider(struct store *store, const struct lending_request *request,
                             struct lending *lending, struct error *err) {
    struct share *share = &lending->share;
    const struct provider *provider = provider_find(share->name);
    if (!provider && !share->base_url && !request->base_url)
        return unknown_name(store, share->name, err);
    if (request->path || request->login)
        return error_set(err, ERROR_USAGE, "%s is a provider; --path and --login are for agents",
                         share->name);
    share->kind = SHARE_PROVIDER;
    struct key_places places = {provider, provider ? provider->key_variable : NULL};
    if (!choose_api(request, provider, share, err) ||
        !lending_choose_model(store, request, places, lending, err))
        return false;

    if (!share->base_url && !provider)
        return error_set(err, ERROR_USAGE, "%s has no default base URL", share->name);
    if (!share->base_url)
        share->base_url = text_copy(provider->base_url);
    /* A server of one's own may want no key. */
    if (!share->key && provider && text_equal(share->base_url, provider->base_url))
        return error_set(err, ERROR_USAGE, "%s needs an API key; give --key-file FILE, or set $%s",
                         share->name, provider->key_variable);
    return true;
}

static bool choose_login(const struct lending_request *request, const struct agent_info *info,
                         struct share *share, struct error *err) {
    if (request->login && request->key_text)
        return error_set(err, ERROR_USAGE, "give either --login or a key, not both");
    if (request->login && !info->has_login)
        return error_set(err, ERROR_USAGE, "%s has no login that can be lent", info->title);
    if (request->login && !share->login && !request->accept_terms)
        return error_set(err, ERROR_POLICY,
                         "lending a login lets others use your %s account. Several vendors forbid "
                         "sharing a subscription, and may close an account for it. The login also "
                         "has to enter the jail, where the agent can read it. Read your vendor's "
                         "terms; to go on, add --accept-terms",
                         info->title);
    if (request->login && !share->login) {
        text_replace(&share->key, NULL);
        text_replace(&share->base_url, NULL);
    }
    share->login = request->login || (share->login && !request->key_text);
    return true;
}

static bool prepare_agent(struct store *store, const struct lending_request *request,
                          const struct agent *agent, struct lending *lending, struct error *err) {
    const struct agent_info *info = agent_info(agent);
    struct share *share = &lending->share;
    if (request->api)
        return error_set(err, ERROR_USAGE, "%s is an agent; --api is for providers", share->name);
    share->kind = SHARE_AGENT;
    /* A program that has moved is looked for again. */
    if (request->path || (share->path && !file_exists(share->path)))
        text_replace(&share->path, request->path);
    struct key_places places = {provider_find(info->provider), info->key_variable};
    if (!choose_login(request, info, share, err) ||
        !lending_choose_model(store, request, places, lending, err) ||
        !agent_complete_share(agent, share, err))
        return false;

    if (agent_facts(agent, share).credentials == CREDENTIALS_EXPOSED)
        string_list_format(&lending->warnings,
                           "Your %s will be exposed: %s needs it inside the jail, where the agent "
                           "can read it. Reports will say `credentials: exposed`.",
                           share->login ? "login" : "key", info->title);
    for (size_t i = 0; i < share->models.count; i++) {
        const char *called = agent_renames_model(agent, share->models.items[i]);
        if (called && share->api != API_NONE && !share_allows_model(share, called))
            string_list_format(&lending->warnings,
                               "%s calls %s when it is told to use %s, and that call will be "
                               "refused. List %s in its place.",
                               info->title, called, share->models.items[i], called);
    }
    if (!info->tested_version && info->needs_model)
        string_list_format(&lending->warnings,
                           "%s is untested: guestroom follows its documentation, but has not been "
                           "run against the real program.",
                           info->title);
    return true;
}

bool lending_key_holders(struct store *store, const char *name, const char *key,
                         struct string_list *out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (key && !shares_list(store, &rows, err))
        return false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_SHARE struct share other = {0};
        if (!shares_get(store, json_get_text(json_array_get(rows, i), "name"), &other, err))
            return false;
        if (text_equal(other.key, key) && !text_equal(other.name, name))
            string_list_add(out, other.name);
    }
    return true;
}

/* Whoever replaces or withdraws a key may believe that it is then out of use. */
static bool note_copies(struct store *store, const char *name, const char *key,
                        struct string_list *notes, struct error *err) {
    AUTO_STRINGS struct string_list holders = {0};
    if (!lending_key_holders(store, name, key, &holders, err))
        return false;
    AUTO_FREE char *joined = string_list_join(&holders, ", ");
    if (holders.count > 0)
        string_list_format(notes, "The key that %s had is still used by %s.", name, joined);
    return true;
}

bool lending_prepare(struct store *store, const struct lending_request *request,
                     struct lending *lending, struct error *err) {
    AUTO_FREE char *name = text_lower(text_trim(text_copy(request->name)));
    AUTO_AGENT struct agent *agent = NULL;
    struct share *share = &lending->share;
    if (!check_name(name, err) ||
        (!shares_get(store, name, &lending->before, err) && err->code != ERROR_NOT_FOUND) ||
        (!agent_load(store_folder(store), name, &agent, err) && err->code != ERROR_NOT_FOUND))
        return false;
    if (lending->before.kind == (agent ? SHARE_AGENT : SHARE_PROVIDER))
        *share = share_copy(&lending->before);
    AUTO_FREE char *old_key = text_copy(share->key);
    text_replace(&share->name, name);
    share->enabled = !request->keep_switch || !lending->before.name || lending->before.enabled;
    if (agent ? !prepare_agent(store, request, agent, lending, err)
              : !prepare_provider(store, request, lending, err))
        return false;

    if (text_equal(share->key, old_key))
        return true;
    if (share->key)
        string_list_add(&lending->notes, "The vendor's terms still apply to all that is done with "
                                         "your key, and you pay for it.");
    return note_copies(store, name, old_key, &lending->notes, err);
}

/* The request is applied to what is stored now. For an agent that must give what was tried, and
 * must not undo what the operator did during the trial. */
static bool put_afresh(struct store *store, const struct lending_request *request,
                       struct lending *lending, struct error *err) {
    AUTO_LENDING struct lending now = {0};
    bool prepared = lending_prepare(store, request, &now, err);
    if (!prepared && err->code != ERROR_USAGE)
        return false;
    bool undoes_nothing =
        share_equal(&now.before, &lending->before) || share_equal(&now.before, &now.share);
    if (lending->share.kind == SHARE_AGENT &&
        !(undoes_nothing && share_equal(&now.share, &lending->share)))
        return error_set(err, ERROR_CONFLICT,
                         "%s was changed, switched off or removed while it was being tried, and "
                         "stays so; share it again if you still want to",
                         lending->share.name);
    if (!prepared)
        return false;
    share_free(&lending->share);
    lending->share = share_copy(&now.share);
    return shares_put(store, &now.share, err);
}

bool lending_commit(struct store *store, const struct lending_request *request,
                    struct lending *lending, struct error *err) {
    if (lending->share.kind == SHARE_AGENT &&
        !trial_start_agent(store, &lending->share, &lending->version, &lending->warnings, err))
        return error_prefix(err, "%s was not shared", lending->share.name);
    return store_begin_change(store, err) &&
           store_end_change(store, put_afresh(store, request, lending, err), err);
}

bool lending_end(struct store *store, const char *name, struct string_list *notes,
                 struct error *err) {
    AUTO_FREE char *lower = text_lower(text_trim(text_copy(name)));
    AUTO_SHARE struct share share = {0};
    if (!store_begin_change(store, err))
        return false;
    bool gone = shares_get(store, lower, &share, err) &&
                note_copies(store, lower, share.key, notes, err) &&
                shares_remove(store, lower, err);
    return store_end_change(store, gone, err);
}

void lending_free(struct lending *lending) {
    share_free(&lending->share);
    share_free(&lending->before);
    string_list_free(&lending->notes);
    string_list_free(&lending->warnings);
    free(lending->version);
    *lending = (struct lending){0};
}

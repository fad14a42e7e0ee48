#include "server/run/access.h"

#include "base/text.h"
#include "gateway/model/model_list.h"
#include "server/store/cache.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

bool access_check(struct store *store, const struct peer *peer, struct error *err) {
    struct peer present = {0};
    if (!peers_find(store, peer->name, &present, err) && err->code != ERROR_NOT_FOUND)
        return false;
    if (present.id != peer->id)
        return error_set(err, ERROR_UNAUTHORIZED, "the host has revoked your invite");
    bool sharing = false;
    if (!peers_check_expiry(&present, err) || !settings_sharing(store, &sharing, err))
        return false;
    return sharing || error_set(err, ERROR_SHARING_OFF,
                                "the host has switched sharing off; its operator can switch it on "
                                "with `guestroom share on`");
}

bool access_is_unknown(const struct error *err) {
    return err->code == ERROR_SYSTEM || err->code == ERROR_DISK_FULL ||
           err->code == ERROR_NO_DATABASE;
}

bool access_token(struct store *store, const struct peer *peer, struct error *err) {
    CACHE_SCOPE;
    struct peer present;
    struct error unknown;
    if (!peers_find(store, peer->name, &present, &unknown) || present.id != peer->id ||
        present.renewals == peer->renewals)
        return true;
    return error_set(err, ERROR_UNAUTHORIZED,
                     "the host has replaced your token; join with the new invite");
}

/* A peer's list spans vendors, so Google's spellings count in it too. */
static bool is_listed(const struct string_list *models, const char *model) {
    return model_is_shared(&(struct share){.api = API_GOOGLE, .models = *models}, model);
}

bool access_model(struct store *store, const struct peer *peer, const char *model,
                  struct error *err) {
    AUTO_POLICY struct policy policy = {0};
    if (!settings_policy(store, peer->name, &policy, err))
        return false;
    if (is_listed(&policy.models, model))
        return true;
    AUTO_FREE char *listed = string_list_join(&policy.models, ", ");
    return error_set(err, ERROR_MODEL_NOT_ALLOWED,
                     "the host no longer shares the model %.200s with you; choose one of %s", model,
                     listed);
}

/* Only to choose a default, from a list that may span vendors. */
static bool is_vendors_own(const struct share *share, const char *model) {
    bool is_xai = text_equal(share->name, "grok") || text_equal(share->name, "xai");
    const char *family = share->api == API_ANTHROPIC ? "claude"
                         : share->api == API_GOOGLE  ? "gemini"
                         : is_xai                    ? "grok"
                         : share->api == API_OPENAI  ? "gpt"
                                                     : share->name;
    return strstr(model, family);
}

/* False if the policy leaves nothing of the share. */
static bool narrow(struct share *share, const struct policy *policy) {
    const struct string_list *own = &policy->models;
    if (policy->shares.count > 0 && !string_list_has(&policy->shares, share->name))
        return false;
    if (own->count == 0)
        return true;
    struct string_list kept = {0};
    for (size_t i = 0; i < share->models.count; i++)
        if (is_listed(own, share->models.items[i]))
            string_list_add(&kept, share->models.items[i]);
    for (size_t i = 0; share->models.count == 0 && i < own->count; i++)
        if (is_vendors_own(share, own->items[i]))
            string_list_add(&kept, own->items[i]);
    for (size_t i = 0; i < own->count; i++)
        if (model_is_shared(share, own->items[i]))
            string_list_add_new(&kept, own->items[i]);
    string_list_free(&share->models);
    share->models = kept;
    return kept.count > 0;
}

/* *out is left switched off unless the peer may use it. */
static bool find_share(struct store *store, const struct peer *peer, const char *name,
                       struct share *out, struct error *err) {
    AUTO_POLICY struct policy policy = {0};
    if (!settings_policy(store, peer->name, &policy, err) ||
        (!shares_get(store, name, out, err) && err->code != ERROR_NOT_FOUND))
        return false;
    out->enabled = out->enabled && narrow(out, &policy);
    return true;
}

bool access_shared_names(struct store *store, const struct peer *peer, enum share_kind kind,
                         struct string_list *out, struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    if (!shares_list(store, &shares, err))
        return false;
    for (size_t i = 0; i < json_array_size(shares); i++) {
        const char *name = json_get_text(json_array_get(shares, i), "name");
        AUTO_SHARE struct share share = {0};
        if (!find_share(store, peer, name, &share, err))
            return false;
        if (share.enabled && share.kind == kind)
            string_list_add(out, name);
    }
    return true;
}

static bool refuse_unshared(struct store *store, const struct peer *peer, enum share_kind kind,
                            const char *name, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!access_shared_names(store, peer, kind, &names, err))
        return false;
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    return error_set(err, ERROR_NOT_SHARED,
                     "the host shares no %s called \"%.100s\" with you; it shares %s",
                     share_kind_name(kind), name, names.count > 0 ? listed : "none at all");
}

bool access_share(struct store *store, const struct peer *peer, enum share_kind kind,
                  const char *name, struct share *out, struct error *err) {
    AUTO_SHARE struct share share = {0};
    if (!access_check(store, peer, err) || !find_share(store, peer, name, &share, err))
        return false;
    if (!share.enabled || share.kind != kind)
        return refuse_unshared(store, peer, kind, name, err);
    *out = share;
    share = (struct share){0};
    return true;
}

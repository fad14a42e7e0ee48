#include "server/run/access.h"

#include "base/text.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

bool access_check(struct store *store, const struct peer *peer, struct error *err) {
    struct peer present = {0};
    if (!peers_find(store, peer->name, &present, err) && err->code != ERROR_NOT_FOUND)
        return false;
    if (present.id != peer->id)
        return error_set(err, ERROR_UNAUTHORIZED, "the host has revoked your invite");
    bool sharing = false;
    if (!settings_sharing(store, &sharing, err))
        return false;
    return sharing || error_set(err, ERROR_SHARING_OFF,
                                "the host has switched sharing off; its operator can switch it on "
                                "with `guestroom share on`");
}

bool access_is_unknown(const struct error *err) {
    return err->code == ERROR_SYSTEM || err->code == ERROR_DISK_FULL;
}

bool access_shared_names(struct store *store, enum share_kind kind, struct string_list *out,
                         struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    if (!shares_list(store, &shares, err))
        return false;
    for (size_t i = 0; i < json_array_size(shares); i++) {
        const json_t *share = json_array_get(shares, i);
        if (json_get_flag(share, "enabled") &&
            text_equal(json_get_text(share, "kind"), share_kind_name(kind)))
            string_list_add(out, json_get_text(share, "name"));
    }
    return true;
}

static bool refuse_unshared(struct store *store, enum share_kind kind, const char *name,
                            struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!access_shared_names(store, kind, &names, err))
        return false;
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    return error_set(err, ERROR_NOT_SHARED, "the host shares no %s called \"%.100s\"; it shares %s",
                     share_kind_name(kind), name, names.count > 0 ? listed : "none at all");
}

bool access_share(struct store *store, const struct peer *peer, enum share_kind kind,
                  const char *name, struct share *out, struct error *err) {
    AUTO_SHARE struct share share = {0};
    if (!access_check(store, peer, err) ||
        (!shares_get(store, name, &share, err) && err->code != ERROR_NOT_FOUND))
        return false;
    if (!share.enabled || share.kind != kind)
        return refuse_unshared(store, kind, name, err);
    *out = share;
    share = (struct share){0};
    return true;
}

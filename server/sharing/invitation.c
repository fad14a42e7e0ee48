#include "server/sharing/invitation.h"

#include "auth/host_url.h"
#include "auth/invite.h"
#include "base/os/system.h"
#include "base/text.h"
#include "policy/calendar.h"
#include "server/instance.h"
#include "server/reach/interfaces.h"
#include "server/reach/status.h"
#include "server/store/identity.h"
#include "server/store/peers.h"

/* Until a pool has an address, a machine of it that serves can give its own. */
static bool check_leads_somewhere(struct store *store, const json_t *status, struct error *err) {
    const char *advice = json_get_text(status, "advice");
    return !store_is_pooled(store) || !advice || instance_is_running(store_folder(store)) ||
           error_set(err, ERROR_USAGE,
                     "the pool has no address yet; give that of its load balancer with `guestroom "
                     "pool url URL`, or add --url");
}

static bool choose_addresses(struct store *store, const char *typed, json_t *invitation,
                             struct error *err) {
    AUTO_JSON json_t *status = NULL;
    bool has_status = reach_status(store, &status, err);
    if (!typed) {
        json_object_set(invitation, "addresses", json_object_get(status, "addresses"));
        json_object_set(invitation, "advice", json_object_get(status, "advice"));
        return has_status && check_leads_somewhere(store, status, err);
    }
    AUTO_FREE char *listen_address = NULL;
    AUTO_STRINGS struct string_list urls = {0};
    struct authority own;
    if (!reach_listen_address(store, &listen_address, err) ||
        !host_urls_read(typed, authority_parse(listen_address, &own) ? own.port : 0, &urls, err))
        return false;
    json_t *addresses = json_array();
    for (size_t i = 0; i < urls.count; i++)
        json_array_append_new(addresses, reach_describe_url(status, urls.items[i]));
    json_object_set_new(invitation, "addresses", addresses);
    json_object_set_new(invitation, "advice", json_null());
    return true;
}

static bool add_urls(struct store *store, const char *typed, json_t *invitation,
                     struct invite *invite, struct error *err) {
    if (!choose_addresses(store, typed, invitation, err))
        return false;
    const json_t *addresses = json_object_get(invitation, "addresses");
    const json_t *first = json_array_get(addresses, 0);
    const char *reach = json_get_text(first, "reach");
    invite->url = text_copy(json_get_text(first, "url"));
    for (size_t i = 1; i < json_array_size(addresses); i++)
        string_list_add(&invite->other_urls, json_get_text(json_array_get(addresses, i), "url"));
    json_object_set_new(invitation, "url", json_text(invite->url));
    json_object_set_new(invitation, "other_urls", json_from_strings(&invite->other_urls));
    json_object_set_new(invitation, "reach",
                        json_text(text_equal(reach, REACH_INTERNET) ? NULL : reach));
    return true;
}

static bool find_pin(struct store *store, char **out, struct error *err) {
    AUTO_IDENTITY struct identity identity = {0};
    if (!store_shown_identity(store, &identity, err))
        return false;
    *out = STEAL(identity.pin);
    return true;
}

static bool give_token(struct store *store, const char *name, struct invitation_terms terms,
                       char **token, struct peer *peer, struct error *err) {
    int64_t expires_ms = 0;
    if ((terms.expires && !expiry_parse(terms.expires, os_now_ms(), &expires_ms, err)) ||
        !(terms.renew ? peers_renew : peers_add)(store, name, token, err) ||
        (terms.expires && !peers_set_expiry(store, name, expires_ms, err)) ||
        !peers_find(store, name, peer, err))
        return false;
    return terms.expires || peers_check_expiry(peer, err) ||
           error_set(err, ERROR_USAGE,
                     "the access of %s has expired, so a new token would not work; add --expires "
                     "TIME, or --expires never",
                     peer->name);
}

bool invitation_issue(struct store *store, const char *name, const char *url,
                      struct invitation_terms terms, json_t **out, struct error *err) {
    AUTO_JSON json_t *invitation = json_pack("{so}", "name", json_text(name));
    AUTO_INVITE struct invite invite = {0};
    struct peer peer = {0};
    if (!add_urls(store, url, invitation, &invite, err) || !find_pin(store, &invite.pin, err) ||
        !store_begin_change(store, err) ||
        !store_end_change(store, give_token(store, name, terms, &invite.token, &peer, err), err))
        return false;
    AUTO_FREE char *encoded = invite_encode(&invite);
    json_object_set_new(invitation, "expires_ms",
                        peer.expires_ms ? json_integer(peer.expires_ms) : json_null());
    json_object_set_new(invitation, "pin", json_text(invite.pin));
    json_object_set_new(invitation, "token", json_text(invite.token));
    json_object_set_new(invitation, "invite", json_text(encoded));
    *out = STEAL(invitation);
    return true;
}

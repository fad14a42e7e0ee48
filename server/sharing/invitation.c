#include "server/sharing/invitation.h"

#include "auth/identity.h"
#include "auth/invite.h"
#include "base/text.h"
#include "policy/host_rule.h"
#include "server/instance.h"
#include "server/reach/interfaces.h"
#include "server/store/peers.h"
#include "server/store/settings.h"

bool invitation_listen_address(struct store *store, char **out, struct error *err) {
    AUTO_FREE char *last = NULL;
    if (!settings_fact(store, FACT_LISTEN_ADDRESS, &last, err))
        return false;
    *out = text_copy(last ? last : DEFAULT_LISTEN_ADDRESS);
    return true;
}

/* A URL without a port means 443, as everywhere; a bare name takes the server's own port. */
static bool read_url(const char *typed, uint16_t own_port, struct authority *out,
                     struct error *err) {
    static const char scheme[] = "https://";
    AUTO_FREE char *url = text_trim(text_copy(typed));
    bool has_scheme = text_starts_with_any_case(url, scheme);
    char *address = url + (has_scheme ? strlen(scheme) : 0);
    if (text_ends_with(address, "/"))
        address[strlen(address) - 1] = '\0';
    if (!authority_parse(address, out))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not this host's address; write https://NAME:PORT, with no path",
                         typed);
    if (reach_is_wildcard(out->host))
        return error_set(err, ERROR_USAGE,
                         "%s can be listened on, but not called; give an address of this machine",
                         out->host);
    if (out->port == 0 && !has_scheme)
        out->port = own_port;
    return true;
}

static char *url_of(const char *host, uint16_t port) {
    struct authority authority = {.port = port};
    text_store(authority.host, sizeof authority.host, host);
    AUTO_FREE char *address = authority_to_text(&authority);
    return text_format("https://%s", address);
}

/* Adds {"url", "other_urls", "reach"} to `invitation`. */
static bool add_urls(struct store *store, const char *typed, json_t *invitation,
                     struct error *err) {
    AUTO_FREE char *listen_address = NULL;
    struct authority own = {0};
    if (!invitation_listen_address(store, &listen_address, err))
        return false;
    if (!authority_parse(listen_address, &own) && !typed)
        return error_set(err, ERROR_USAGE, "cannot make a URL of %s; give --url", listen_address);
    if (typed && !read_url(typed, own.port, &own, err))
        return false;

    AUTO_STRINGS struct string_list hosts = {0};
    reach_list_hosts(own.host, &hosts);
    json_t *urls = json_array();
    for (size_t i = 0; i < hosts.count; i++) {
        AUTO_FREE char *url = url_of(hosts.items[i], own.port);
        if (i == 0)
            json_object_set_new(invitation, "url", json_text(url));
        else
            json_array_append_new(urls, json_text(url));
    }
    json_object_set_new(invitation, "other_urls", urls);
    json_object_set_new(invitation, "reach", json_text(reach_describe(hosts.items[0])));
    return true;
}

/* The last server may have been given a certificate of the operator's. */
static bool find_pin(struct store *store, char **out, struct error *err) {
    AUTO_IDENTITY struct identity identity = {0};
    if (!settings_fact(store, FACT_PIN, &identity.pin, err) ||
        (!identity.pin && !identity_own(store_folder(store), &identity, err)))
        return false;
    *out = STEAL(identity.pin);
    return true;
}

bool invitation_make(struct store *store, const char *name, const char *url, json_t **out,
                     struct error *err) {
    AUTO_JSON json_t *invitation = json_pack("{so}", "name", json_text(name));
    AUTO_INVITE struct invite invite = {0};
    if (!add_urls(store, url, invitation, err) || !find_pin(store, &invite.pin, err) ||
        !peers_add(store, name, &invite.token, err))
        return false;
    invite.url = text_copy(json_get_text(invitation, "url"));
    AUTO_FREE char *encoded = invite_encode(&invite);
    json_object_set_new(invitation, "pin", json_text(invite.pin));
    json_object_set_new(invitation, "token", json_text(invite.token));
    json_object_set_new(invitation, "invite", json_text(encoded));
    *out = STEAL(invitation);
    return true;
}

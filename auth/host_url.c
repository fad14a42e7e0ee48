#include "auth/host_url.h"

#include "base/text.h"

#define SCHEME "https://"

char *host_url_make(const char *host, uint16_t port) {
    struct authority authority = {.port = port};
    text_store(authority.host, sizeof authority.host, host);
    AUTO_FREE char *address = authority_to_text(&authority);
    return text_format(SCHEME "%s", address);
}

bool host_url_split(const char *url, struct authority *out) {
    return text_starts_with(url, SCHEME) && authority_parse(url + strlen(SCHEME), out);
}

bool host_is_wildcard(const char *host) {
    return text_equal(host, "0.0.0.0") || text_equal(host, "::");
}

static bool read_url(const char *typed, uint16_t usual_port, struct string_list *out,
                     struct error *err) {
    bool has_scheme = text_starts_with_any_case(typed, SCHEME);
    AUTO_FREE char *address = text_copy(typed + (has_scheme ? strlen(SCHEME) : 0));
    struct authority authority;
    if (text_ends_with(address, "/"))
        address[strlen(address) - 1] = '\0';
    if (!authority_parse(address, &authority))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not a host's address; write https://NAME:PORT, with no path",
                         typed);
    if (host_is_wildcard(authority.host))
        return error_set(err, ERROR_USAGE,
                         "%s can be listened on, but not called; give an address of the host",
                         authority.host);
    /* A URL without a port means 443, as everywhere. */
    AUTO_FREE char *url =
        host_url_make(authority.host, authority.port || has_scheme ? authority.port : usual_port);
    string_list_add_new(out, url);
    return out->count <= HOST_URLS_MOST ||
           error_set(err, ERROR_USAGE, "a host has at most %d addresses; give fewer",
                     HOST_URLS_MOST);
}

bool host_urls_read(const char *typed, uint16_t usual_port, struct string_list *out,
                    struct error *err) {
    AUTO_STRINGS struct string_list parts = {0};
    string_list_split(&parts, typed, ", ");
    if (parts.count == 0)
        string_list_add(&parts, typed);
    for (size_t i = 0; i < parts.count; i++)
        if (!read_url(parts.items[i], usual_port, out, err))
            return false;
    return true;
}

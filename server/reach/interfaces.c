#include "server/reach/interfaces.h"

#include "auth/host_url.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"

/* From the likeliest down. */
enum kind { KIND_PUBLIC, KIND_PRIVATE, KIND_BRIDGE, KIND_IPV6, KIND_LOOPBACK, KIND_USELESS };

static enum kind kind_of_ipv4(const uint8_t *b) {
    if (b[0] == 127)
        return KIND_LOOPBACK;
    if (b[0] == 0 || (b[0] == 169 && b[1] == 254))
        return KIND_USELESS;
    bool is_private = b[0] == 10 || (b[0] == 172 && b[1] >> 4 == 1) ||
                      (b[0] == 192 && b[1] == 168) || (b[0] == 100 && b[1] >> 6 == 1);
    /* A private network's first address is mostly our end of a bridge to containers or VMs. */
    return !is_private ? KIND_PUBLIC : b[3] == 1 ? KIND_BRIDGE : KIND_PRIVATE;
}

static enum kind kind_of(const struct ip_address *address) {
    if (ip_is_v4(address))
        return kind_of_ipv4(address->bytes + 12);
    if (text_equal(ip_show(address).text, "::1"))
        return KIND_LOOPBACK;
    bool is_routed = address->bytes[0] >> 5 == 1 || address->bytes[0] >> 1 == 0x7E;
    return is_routed ? KIND_IPV6 : KIND_USELESS;
}

/* Tailscale's two ranges. Carriers use the first too. */
static bool is_like_tailnet(const struct ip_address *address) {
    return ip_is_v4(address) ? address->bytes[12] == 100 && address->bytes[13] >> 6 == 1
                             : memcmp(address->bytes, "\xfd\x7a\x11\x5c\xa1\xe0", 6) == 0;
}

struct reach reach_describe(const char *host) {
    struct ip_address address;
    if (!ip_parse(text_equal(host, "localhost") ? "127.0.0.1" : host, &address))
        return (struct reach){NULL, "It is a name, which was not looked up or tried."};
    if (kind_of(&address) == KIND_LOOPBACK)
        return (struct reach){REACH_MACHINE, "It is a loopback address."};
    if (!address_guard(&address, NULL, 0))
        return (struct reach){REACH_INTERNET, "It is a public address. It was not tried from "
                                              "outside, and a firewall may block it."};
    if (is_like_tailnet(&address))
        return (struct reach){REACH_LOCAL, "It lies in a range that tailnets and carriers use, "
                                           "which the internet does not route."};
    return (struct reach){REACH_LOCAL,
                          ip_is_private(&address)
                              ? "It is a private address, which the internet does not route."
                              : "It is a reserved address, which the internet does not route."};
}

void reach_rank(const struct ip_range *own, size_t count, bool with_ipv6, struct string_list *out) {
    for (enum kind kind = KIND_PUBLIC; kind < KIND_LOOPBACK; kind++)
        for (size_t i = 0; i < count; i++)
            if (kind_of(&own[i].address) == kind && (with_ipv6 || kind != KIND_IPV6))
                string_list_add(out, ip_show(&own[i].address).text);
    if (out->count == 0)
        string_list_add(out, "127.0.0.1");
}

void reach_list_hosts(const char *host, struct string_list *out) {
    if (!host_is_wildcard(host)) {
        string_list_add(out, host);
        return;
    }
    AUTO_FREE struct ip_range *own = NULL;
    size_t count = 0;
    bool listed = ip_local_ranges(&own, &count);
    reach_rank(own, listed ? count : 0, text_equal(host, "::"), out);
}

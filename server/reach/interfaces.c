#include "server/reach/interfaces.h"

#include "base/text.h"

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

bool reach_is_wildcard(const char *host) {
    return text_equal(host, "0.0.0.0") || text_equal(host, "::");
}

const char *reach_describe(const char *host) {
    struct ip_address address;
    if (!ip_parse(text_equal(host, "localhost") ? "127.0.0.1" : host, &address))
        return NULL;
    enum kind kind = kind_of(&address);
    if (kind == KIND_PUBLIC || (kind == KIND_IPV6 && address.bytes[0] >> 5 == 1))
        return NULL;
    return kind == KIND_LOOPBACK ? "this machine" : "local network";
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
    if (!reach_is_wildcard(host)) {
        string_list_add(out, host);
        return;
    }
    AUTO_FREE struct ip_range *own = NULL;
    size_t count = 0;
    bool listed = ip_local_ranges(&own, &count);
    reach_rank(own, listed ? count : 0, text_equal(host, "::"), out);
}

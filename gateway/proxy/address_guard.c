#include "gateway/proxy/address_guard.h"

#include "base/memory.h"
#include "base/text.h"
#include "policy/host_rule.h"

static const char loopback[] = "a loopback address";
static const char private[] = "a private address";
static const char link_local[] = "a link-local address";
static const char metadata[] = "a cloud's metadata address";
static const char reserved[] = "a reserved address";

/* The first that holds an address decides. */
static const struct {
    const char *range;
    const char *kind;
} kinds[] = {
    {"169.254.169.254/32", metadata},
    {"168.63.129.16/32", metadata},
    {"100.100.100.200/32", metadata},
    {"127.0.0.0/8", loopback},
    {"10.0.0.0/8", private},
    {"100.64.0.0/10", private},
    {"172.16.0.0/12", private},
    {"192.168.0.0/16", private},
    {"169.254.0.0/16", link_local},
    {"0.0.0.0/8", reserved},
    {"192.0.0.0/24", reserved},
    {"192.0.2.0/24", reserved},
    {"192.88.99.0/24", reserved},
    {"198.18.0.0/15", reserved},
    {"198.51.100.0/24", reserved},
    {"203.0.113.0/24", reserved},
    {"224.0.0.0/3", reserved},
    {"0.0.0.0/0", NULL},

    {"fd00:ec2::254/128", metadata},
    {"::1/128", loopback},
    {"fc00::/7", private},
    {"fe80::/10", link_local},
    {"2001::/23", reserved},
    {"2001:db8::/32", reserved},
    {"3fff::/20", reserved},
    {"2000::/3", NULL},
};

/* NAT64 and 6to4 deliver to the IPv4 address that starts at this byte. */
static const struct {
    const char *range;
    size_t offset;
} wrappers[] = {{"64:ff9b::/96", 12}, {"2002::/16", 2}};

static const char *const local_endings[] = {
    ".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".corp", ".arpa",
};

bool ip_range_holds(const struct ip_range *range, const struct ip_address *address) {
    size_t whole = range->bits / 8;
    unsigned rest = range->bits % 8;
    return memcmp(range->address.bytes, address->bytes, whole) == 0 &&
           (rest == 0 || (range->address.bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0);
}

bool ip_range_parse(const char *text, struct ip_range *out) {
    const char *slash = strchr(text, '/');
    if (!slash)
        return false;
    AUTO_FREE char *address = text_copy_part(text, (size_t)(slash - text));
    char *end = NULL;
    unsigned long bits = strtoul(slash + 1, &end, 10);
    unsigned most = strchr(address, ':') ? 128 : 32;
    out->bits = (unsigned)bits + 128 - most;
    return end > slash + 1 && *end == '\0' && bits <= most && ip_parse(address, &out->address);
}

static bool is_in(const char *range_text, const struct ip_address *address) {
    struct ip_range range;
    return ip_range_parse(range_text, &range) && ip_range_holds(&range, address);
}

static struct ip_address unwrapped(const struct ip_address *address) {
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (is_in(wrappers[i].range, address)) {
            struct ip_address inner = {.bytes = {[10] = 0xff, [11] = 0xff}};
            memcpy(inner.bytes + 12, address->bytes + wrappers[i].offset, 4);
            return inner;
        }
    return *address;
}

static const char *kind_of(const struct ip_address *address) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (is_in(kinds[i].range, address))
            return kinds[i].kind;
    return reserved;
}

const char *address_guard(const struct ip_address *address, const struct ip_range *local,
                          size_t local_count) {
    struct ip_address inner = unwrapped(address);
    const char *kind = kind_of(&inner);
    for (size_t i = 0; i < local_count && !kind; i++)
        if (ip_range_holds(&local[i], address) || ip_range_holds(&local[i], &inner))
            kind = "an address on the host's own network";
    return kind;
}

bool ip_is_private(const struct ip_address *address) {
    return kind_of(address) == private;
}

bool host_is_loopback(const char *host) {
    struct ip_address address;
    return ip_parse(host, &address) ? kind_of(&address) == loopback : text_equal(host, "localhost");
}

bool host_looks_public(const char *host) {
    for (size_t i = 0; i < COUNT_OF(local_endings); i++)
        if (text_ends_with(host, local_endings[i]))
            return false;
    return strchr(host, '.') && !host_looks_numeric(host);
}

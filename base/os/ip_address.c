/* The IP addresses of base/os/socket.h. */
#include "base/os/socket_internal.h"

static struct ip_address from_v4(const struct in_addr *v4) {
    struct ip_address address = {.bytes = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.bytes + 12, v4, 4);
    return address;
}

struct ip_address ip_from_system(const struct sockaddr *system, int family) {
    if (family == AF_INET)
        return from_v4(&((const struct sockaddr_in *)system)->sin_addr);
    struct ip_address address;
    memcpy(address.bytes, &((const struct sockaddr_in6 *)system)->sin6_addr, sizeof address.bytes);
    return address;
}

bool ip_is_in(const struct sockaddr *system) {
    return system && (system->sa_family == AF_INET || system->sa_family == AF_INET6);
}

bool ip_parse(const char *text, struct ip_address *out) {
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, out->bytes) == 1;
    *out = from_v4(&v4);
    return true;
}

struct ip_text ip_show(const struct ip_address *address) {
    struct ip_text shown = {0};
    if (ip_is_v4(address))
        inet_ntop(AF_INET, address->bytes + 12, shown.text, sizeof shown.text);
    else
        inet_ntop(AF_INET6, address->bytes, shown.text, sizeof shown.text);
    return shown;
}

size_t ip_resolve(const char *name, struct ip_address *out, size_t capacity) {
    struct addrinfo *found = NULL;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return 0;
    size_t count = 0;
    for (const struct addrinfo *each = found; each && count < capacity; each = each->ai_next)
        if (ip_is_in(each->ai_addr))
            out[count++] = ip_from_system(each->ai_addr, each->ai_family);
    freeaddrinfo(found);
    return count;
}

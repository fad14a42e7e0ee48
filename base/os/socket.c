/* The part of base/os/socket.h that is the same on every system. */
#include "base/os/socket_internal.h"

#include "base/text.h"

#include <errno.h>

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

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

static socklen_t to_system(const struct ip_address *address, uint16_t port, union endpoint *out) {
    if (ip_is_v4(address)) {
        out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&out->v4.sin_addr, address->bytes + 12, 4);
        return sizeof out->v4;
    }
    out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    memcpy(&out->v6.sin6_addr, address->bytes, sizeof address->bytes);
    return sizeof out->v6;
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

void native_set_option(os_socket socket, int level, int name, int value) {
    setsockopt((native_socket)socket, level, name, (const void *)&value, sizeof value);
}

static bool split_address(char *text, const char **host, uint16_t *port) {
    char *colon = strrchr(text, ':');
    if (!colon || colon[1] == '\0' || colon[1 + strspn(colon + 1, "0123456789")] != '\0')
        return false;
    unsigned long number = strtoul(colon + 1, NULL, 10);
    *colon = '\0';
    bool bracketed = text[0] == '[' && text_ends_with(text, "]");
    if (bracketed)
        colon[-1] = '\0';
    *host = text + bracketed;
    *port = (uint16_t)number;
    return number <= UINT16_MAX && **host != '\0' && (bracketed || !strchr(text, ':'));
}

bool socket_listen(const char *address, os_socket *out, struct error *err) {
    AUTO_FREE char *text = text_copy(address);
    const char *host = NULL;
    uint16_t port = 0;
    struct ip_address ip;
    if (!split_address(text, &host, &port) || ip_resolve(host, &ip, 1) == 0)
        return error_set(err, ERROR_USAGE,
                         "cannot listen on \"%s\"; give ADDRESS:PORT, such as 0.0.0.0:7443 or "
                         "[::1]:7443",
                         address);

    union endpoint local;
    socklen_t size = to_system(&ip, port, &local);
    AUTO_SOCKET os_socket listener = native_open(local.any.sa_family);
    if (listener == NO_SOCKET)
        return error_system(err, "cannot listen on %s", address);
    native_set_option(listener, SOL_SOCKET, OWN_ADDRESS_OPTION, 1);
    native_set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (!native_succeeded(bind((native_socket)listener, &local.any, size)) ||
        !native_succeeded(listen((native_socket)listener, SOMAXCONN))) {
        if (errno == EADDRINUSE)
            return error_set(err, ERROR_CONFLICT,
                             "%s is already in use; stop what listens there, or pick another port",
                             address);
        return error_system(err, "cannot listen on %s", address);
    }
    *out = steal_socket(&listener);
    return true;
}

os_socket socket_connect(const struct ip_address *address, uint16_t port) {
    union endpoint remote;
    socklen_t size = to_system(address, port, &remote);
    AUTO_SOCKET os_socket made = native_open(remote.any.sa_family);
    if (made == NO_SOCKET)
        return NO_SOCKET;
    bool begun =
        native_succeeded(connect((native_socket)made, &remote.any, size)) || errno == CONNECT_BEGUN;
    return begun ? steal_socket(&made) : NO_SOCKET;
}

bool socket_is_connected(os_socket socket) {
    int cause = 0;
    socklen_t size = sizeof cause;
    if (!native_succeeded(
            getsockopt((native_socket)socket, SOL_SOCKET, SO_ERROR, (void *)&cause, &size)))
        return false;
    native_set_errno(cause);
    return cause == 0;
}

uint16_t socket_port(os_socket socket) {
    union endpoint local = {0};
    socklen_t size = sizeof local;
    if (getsockname((native_socket)socket, &local.any, &size) != 0 || !ip_is_in(&local.any))
        return 0;
    return ntohs(local.any.sa_family == AF_INET ? local.v4.sin_port : local.v6.sin6_port);
}

struct ip_address socket_remote_address(os_socket socket) {
    union endpoint remote = {0};
    socklen_t size = sizeof remote;
    if (getpeername((native_socket)socket, &remote.any, &size) != 0 || !ip_is_in(&remote.any))
        return (struct ip_address){0};
    return ip_from_system(&remote.any, remote.any.sa_family);
}

void socket_shut_down(os_socket socket) {
    shutdown((native_socket)socket, SHUT_RDWR);
}

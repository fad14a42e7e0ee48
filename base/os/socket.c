/* The part of base/os/socket.h that is the same on every system. */
#include "base/os/socket_internal.h"

#include "base/text.h"

#include <errno.h>

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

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

static uint16_t port_of(const union endpoint *end) {
    return ntohs(end->any.sa_family == AF_INET ? end->v4.sin_port : end->v6.sin6_port);
}

uint16_t socket_port(os_socket socket) {
    union endpoint local = {0};
    socklen_t size = sizeof local;
    bool known = getsockname((native_socket)socket, &local.any, &size) == 0 && ip_is_in(&local.any);
    return known ? port_of(&local) : 0;
}

static bool find_remote(os_socket socket, union endpoint *out) {
    socklen_t size = sizeof *out;
    return getpeername((native_socket)socket, &out->any, &size) == 0 && ip_is_in(&out->any);
}

uint16_t socket_remote_port(os_socket socket) {
    union endpoint remote = {0};
    return find_remote(socket, &remote) ? port_of(&remote) : 0;
}

struct ip_address socket_remote_address(os_socket socket) {
    union endpoint remote = {0};
    return find_remote(socket, &remote) ? ip_from_system(&remote.any, remote.any.sa_family)
                                        : (struct ip_address){0};
}

bool socket_has_bytes(os_socket socket) {
    char byte;
    return recv((native_socket)socket, &byte, 1, MSG_PEEK) > 0;
}

void socket_shut_down(os_socket socket) {
    shutdown((native_socket)socket, SHUT_RDWR);
}

#include "base/os_socket.h"

#include "base/memory.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

/* macOS lacks these three. There socket_adopt closes on exec, and POLLHUP tells of a FIN. */
#ifdef __APPLE__
#define SOCK_CLOEXEC 0
#define POLLRDHUP POLLIN
#define accept4(listener, address, size, flags) accept(listener, address, size)
#endif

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

/* The family is given apart, since a netmask may not name its own. */
static struct ip_address from_system(const struct sockaddr *system, int family) {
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

static bool is_ip(const struct sockaddr *system) {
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
        if (is_ip(each->ai_addr))
            out[count++] = from_system(each->ai_addr, each->ai_family);
    freeaddrinfo(found);
    return count;
}

static unsigned prefix_bits(const struct sockaddr *netmask, int family) {
    if (!netmask)
        return 128;
    struct ip_address mask = from_system(netmask, family);
    unsigned bits = family == AF_INET ? 96 : 0;
    while (bits < 128 && mask.bytes[bits / 8] & 0x80U >> bits % 8)
        bits++;
    return bits;
}

bool ip_local_ranges(struct ip_range **out, size_t *count) {
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0)
        return false;
    size_t capacity = 0;
    *out = NULL;
    *count = 0;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        if (!is_ip(each->ifa_addr))
            continue;
        int family = each->ifa_addr->sa_family;
        *out = memory_make_room(*out, *count, &capacity, sizeof **out);
        (*out)[(*count)++] = (struct ip_range){from_system(each->ifa_addr, family),
                                               prefix_bits(each->ifa_netmask, family)};
    }
    freeifaddrs(interfaces);
    return true;
}

static void set_option(os_socket socket, int level, int name, int value) {
    setsockopt((int)socket, level, name, &value, sizeof value);
}

void socket_adopt(os_socket socket) {
    fcntl((int)socket, F_SETFD, FD_CLOEXEC);
    fcntl((int)socket, F_SETFL, O_NONBLOCK);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

static os_socket adopted(int fd) {
    if (fd >= 0)
        socket_adopt(fd);
    return fd;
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
    AUTO_SOCKET os_socket listener =
        adopted(socket(local.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (listener == NO_SOCKET)
        return error_system(err, "cannot listen on %s", address);
    set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind((int)listener, &local.any, size) != 0 || listen((int)listener, SOMAXCONN) != 0) {
        if (errno == EADDRINUSE)
            return error_set(err, ERROR_CONFLICT,
                             "%s is already in use; stop what listens there, or pick another port",
                             address);
        return error_system(err, "cannot listen on %s", address);
    }
    *out = steal_socket(&listener);
    return true;
}

os_socket socket_accept(os_socket listener) {
    return adopted(accept4((int)listener, NULL, NULL, SOCK_CLOEXEC));
}

os_socket socket_connect(const struct ip_address *address, uint16_t port) {
    union endpoint remote;
    socklen_t size = to_system(address, port, &remote);
    AUTO_SOCKET os_socket made =
        adopted(socket(remote.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (made == NO_SOCKET || (connect((int)made, &remote.any, size) != 0 && errno != EINPROGRESS))
        return NO_SOCKET;
    return steal_socket(&made);
}

bool socket_is_connected(os_socket socket) {
    int cause = 0;
    socklen_t size = sizeof cause;
    if (getsockopt((int)socket, SOL_SOCKET, SO_ERROR, &cause, &size) != 0)
        return false;
    errno = cause;
    return cause == 0;
}

bool socket_pair(os_socket pair[2]) {
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return false;
    pair[0] = adopted(fds[0]);
    pair[1] = adopted(fds[1]);
    return true;
}

bool socket_read(os_socket socket, void *bytes, size_t capacity, size_t *got) {
    ssize_t count = recv((int)socket, bytes, capacity, 0);
    *got = count > 0 ? (size_t)count : 0;
    return count >= 0;
}

bool socket_write(os_socket socket, const void *bytes, size_t size, size_t *sent) {
    ssize_t count = send((int)socket, bytes, size, MSG_NOSIGNAL);
    *sent = count > 0 ? (size_t)count : 0;
    return count >= 0;
}

void socket_end_writing(os_socket socket) {
    shutdown((int)socket, SHUT_WR);
}

bool socket_wait(struct socket_watch *watches, size_t count, int64_t most_ms) {
    struct pollfd polled[SOCKET_WATCH_MOST];
    for (size_t i = 0; i < count; i++) {
        short events = (short)((watches[i].read ? POLLIN : 0) | (watches[i].write ? POLLOUT : 0));
        polled[i] = (struct pollfd){.fd = events ? (int)watches[i].socket : -1, .events = events};
    }
    int ready = 0;
    do
        ready = poll(polled, (nfds_t)count, (int)SMALLER(most_ms, INT_MAX));
    while (ready < 0 && errno == EINTR);
    for (size_t i = 0; i < count; i++)
        watches[i].ready = ready > 0 && polled[i].revents != 0;
    return ready > 0;
}

uint16_t socket_port(os_socket socket) {
    union endpoint local = {0};
    socklen_t size = sizeof local;
    if (getsockname((int)socket, &local.any, &size) != 0 || !is_ip(&local.any))
        return 0;
    return ntohs(local.any.sa_family == AF_INET ? local.v4.sin_port : local.v6.sin6_port);
}

bool socket_is_hung_up(os_socket socket) {
    struct pollfd polled = {.fd = (int)socket, .events = POLLRDHUP};
    return poll(&polled, 1, 0) > 0 && (polled.revents & ~POLLIN) != 0;
}

void socket_close(os_socket socket) {
    int cause = errno;
    if (socket != NO_SOCKET)
        close((int)socket);
    errno = cause;
}

#include "base/os/socket_internal.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>

/* macOS lacks these three. There socket_adopt closes on exec, and POLLHUP tells of a FIN. */
#ifdef __APPLE__
#define SOCK_CLOEXEC 0
#define POLLRDHUP POLLIN
#define accept4(listener, address, size, flags) accept(listener, address, size)
#endif

static unsigned prefix_bits(const struct sockaddr *netmask, int family) {
    if (!netmask)
        return 128;
    struct ip_address mask = ip_from_system(netmask, family);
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
        if (!ip_is_in(each->ifa_addr))
            continue;
        int family = each->ifa_addr->sa_family;
        *out = memory_make_room(*out, *count, &capacity, sizeof **out);
        (*out)[(*count)++] = (struct ip_range){ip_from_system(each->ifa_addr, family),
                                               prefix_bits(each->ifa_netmask, family)};
    }
    freeifaddrs(interfaces);
    return true;
}

void socket_adopt(os_socket socket) {
    fcntl((int)socket, F_SETFD, FD_CLOEXEC);
    fcntl((int)socket, F_SETFL, O_NONBLOCK);
    native_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

static os_socket adopted(int fd) {
    if (fd >= 0)
        socket_adopt(fd);
    return fd;
}

os_socket native_open(int family) {
    return adopted(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

bool native_succeeded(int result) {
    return result >= 0;
}

void native_set_errno(int cause) {
    errno = cause;
}

os_socket socket_accept(os_socket listener) {
    return adopted(accept4((int)listener, NULL, NULL, SOCK_CLOEXEC));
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
    AUTO_FREE struct pollfd *polled = memory_alloc((count + 1) * sizeof *polled);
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

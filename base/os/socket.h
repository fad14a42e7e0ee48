/* base/os/socket.h: TCP sockets and IP addresses.
 * No socket is inherited, and only socket_wait and ip_resolve ever wait. A failure without an
 * `err` sets errno. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdint.h>

typedef intptr_t os_socket;
#define NO_SOCKET ((os_socket)-1)

#define AUTO_SOCKET AUTO(socket_release)

/* In network order. IPv4 is held as ::ffff:a.b.c.d, so that each address has one form. */
struct ip_address {
    uint8_t bytes[16];
};

/* The addresses whose first `bits` of 128 are those of `address`. */
struct ip_range {
    struct ip_address address;
    unsigned bits;
};

struct ip_text {
    char text[48];
};

static inline bool ip_is_v4(const struct ip_address *address) {
    return memcmp(address->bytes, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12) == 0;
}

/* Takes only the standard forms, without brackets. */
MUST_CHECK bool ip_parse(const char *text, struct ip_address *out);
struct ip_text ip_show(const struct ip_address *address);
/* Asks the system's resolver, and returns how many addresses it wrote: 0 for an unknown name. */
size_t ip_resolve(const char *name, struct ip_address *out, size_t capacity);
/* This machine's addresses, each with the network that it is on. The caller frees *out. */
MUST_CHECK bool ip_local_ranges(struct ip_range **out, size_t *count);

/* Listens on "ADDRESS:PORT" or "[IPV6]:PORT", where port 0 picks a free one. ADDRESS may be a
 * name, and [::] takes IPv4 too. ERROR_USAGE for other text, ERROR_CONFLICT if the port is in use.
 */
MUST_CHECK bool socket_listen(const char *address, os_socket *out, struct error *err);
/* Makes a socket from elsewhere like those made here: it never waits, nor delays small writes. */
void socket_adopt(os_socket socket);
/* EAGAIN if no connection waits. */
os_socket socket_accept(os_socket listener);
/* Only begins: wait until the socket is writable, then ask socket_is_connected. */
os_socket socket_connect(const struct ip_address *address, uint16_t port);
MUST_CHECK bool socket_is_connected(os_socket socket);
/* Two sockets that are connected to each other. */
MUST_CHECK bool socket_pair(os_socket pair[2]);

/* Both fail with EAGAIN where they would have to wait. *got is 0 at the end. */
MUST_CHECK bool socket_read(os_socket socket, void *bytes, size_t capacity, size_t *got);
MUST_CHECK bool socket_write(os_socket socket, const void *bytes, size_t size, size_t *sent);
/* The other side reads the end, and can still write. */
void socket_end_writing(os_socket socket);
/* Ends both directions, which wakes another thread that waits on the socket. */
void socket_shut_down(os_socket socket);

struct socket_watch {
    /* Left out if it is NO_SOCKET, or if neither of the next two is set. */
    os_socket socket;
    bool read;
    bool write;
    /* Set by socket_wait: what was asked for would not wait now, be it only to fail. */
    bool ready;
};

enum { WAIT_FOREVER = -1 };
/* Returns false if none became ready in time. */
bool socket_wait(struct socket_watch *watches, size_t count, int64_t most_ms);

/* The port that a socket is bound to. */
uint16_t socket_port(os_socket socket);
uint16_t socket_remote_port(os_socket socket);
/* Zeroed if there is none. */
struct ip_address socket_remote_address(os_socket socket);
/* Whether a read would give some now. */
bool socket_has_bytes(os_socket socket);
/* Whether the other side has closed or reset the connection. Does not wait and consumes nothing. */
bool socket_is_hung_up(os_socket socket);
/* These two accept NO_SOCKET and keep errno. */
void socket_close(os_socket socket);

static inline void socket_release(const os_socket *owner) {
    socket_close(*owner);
}

static inline os_socket steal_socket(os_socket *owner) {
    os_socket socket = *owner;
    *owner = NO_SOCKET;
    return socket;
}

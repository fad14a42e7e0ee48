/* base/os/socket_internal.h: the few places where BSD sockets and Winsock differ. */
#pragma once

#include "base/os/socket.h"

#ifdef _WIN32
#include <ws2tcpip.h>
typedef SOCKET native_socket;
/* There SO_REUSEADDR would let another program take over our port. */
#define OWN_ADDRESS_OPTION SO_EXCLUSIVEADDRUSE
#define CONNECT_BEGUN EAGAIN
#define SHUT_RDWR SD_BOTH
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
typedef int native_socket;
#define OWN_ADDRESS_OPTION SO_REUSEADDR
#define CONNECT_BEGUN EINPROGRESS
#endif

/* Each system defines these three. The first gives an adopted TCP socket. */
os_socket native_open(int family);
/* Judges a socket call's result, and sets errno if it failed. */
bool native_succeeded(int result);
void native_set_errno(int cause);

static inline void native_set_option(os_socket socket, int level, int name, int value) {
    setsockopt((native_socket)socket, level, name, (const void *)&value, sizeof value);
}

/* Whether it holds an IPv4 or IPv6 address. Accepts NULL. */
bool ip_is_in(const struct sockaddr *system);
/* The family is given apart, since a netmask may not name its own. */
struct ip_address ip_from_system(const struct sockaddr *system, int family);

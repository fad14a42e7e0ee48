/* base/os_socket.h: TCP sockets. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef intptr_t os_socket;
#define NO_SOCKET ((os_socket)-1)

/* Listens on "ADDRESS:PORT" or "[IPV6]:PORT", where port 0 picks a free one. */
MUST_CHECK bool socket_listen(const char *address, os_socket *out, struct error *err);
/* The port that a socket is bound to. */
uint16_t socket_port(os_socket socket);
/* Whether the other side has closed or reset the connection. Does not wait and consumes nothing. */
bool socket_is_hung_up(os_socket socket);
/* Accepts NO_SOCKET. */
void socket_close(os_socket socket);

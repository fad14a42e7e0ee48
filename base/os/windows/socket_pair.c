#include "base/os/socket.h"

#include "base/os/windows/win32.h"

#include <errno.h>

static bool comes_from(os_socket accepted, const struct ip_address *address, uint16_t port) {
    struct ip_address from = socket_remote_address(accepted);
    return memcmp(&from, address, sizeof from) == 0 && socket_remote_port(accepted) == port;
}

/* Over loopback, where another program could connect first: hence the check. */
bool socket_pair(os_socket pair[2]) {
    enum { PATIENCE_MS = 5000 };
    struct error ignored;
    struct ip_address loopback;
    AUTO_SOCKET os_socket listener = NO_SOCKET;
    if (!ip_parse("127.0.0.1", &loopback) || !socket_listen("127.0.0.1:0", &listener, &ignored))
        return false;
    AUTO_SOCKET os_socket caller = socket_connect(&loopback, socket_port(listener));
    if (caller == NO_SOCKET)
        return false;
    socket_wait(&(struct socket_watch){.socket = listener, .read = true}, 1, PATIENCE_MS);
    socket_wait(&(struct socket_watch){.socket = caller, .write = true}, 1, PATIENCE_MS);
    AUTO_SOCKET os_socket accepted = socket_accept(listener);
    if (accepted == NO_SOCKET || !comes_from(accepted, &loopback, socket_port(caller)))
        return fail_with_errno(ECONNREFUSED);
    pair[0] = steal_socket(&caller);
    pair[1] = steal_socket(&accepted);
    return true;
}

#include "base/os/socket_internal.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/windows/win32.h"

#include <errno.h>
#include <iphlpapi.h>
#include <limits.h>

/* Before main, so that tests have sockets too. */
__attribute__((constructor)) static void start_winsock(void) {
    WSADATA ignored;
    if (WSAStartup(MAKEWORD(2, 2), &ignored) != 0)
        abort();
}

void native_set_errno(int cause) {
    fail_with_code((DWORD)cause);
}

bool native_succeeded(int result) {
    return succeeded(result >= 0);
}

static IP_ADAPTER_ADDRESSES *list_adapters(void) {
    const ULONG skipped =
        GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
    AUTO_FREE IP_ADAPTER_ADDRESSES *adapters = NULL;
    ULONG size = 16 * 1024;
    ULONG code = ERROR_BUFFER_OVERFLOW;
    while (code == ERROR_BUFFER_OVERFLOW) {
        adapters = memory_resize(adapters, size, 1);
        code = GetAdaptersAddresses(AF_UNSPEC, skipped, NULL, adapters, &size);
    }
    return code == NO_ERROR || fail_with_code(code) ? STEAL(adapters) : NULL;
}

bool ip_local_ranges(struct ip_range **out, size_t *count) {
    AUTO_FREE IP_ADAPTER_ADDRESSES *adapters = list_adapters();
    if (!adapters)
        return false;
    size_t capacity = 0;
    *out = NULL;
    *count = 0;
    for (const IP_ADAPTER_ADDRESSES *adapter = adapters; adapter; adapter = adapter->Next) {
        for (const IP_ADAPTER_UNICAST_ADDRESS *each = adapter->FirstUnicastAddress; each;
             each = each->Next) {
            int family = each->Address.lpSockaddr->sa_family;
            unsigned bits = each->OnLinkPrefixLength + (family == AF_INET ? 96U : 0U);
            *out = memory_make_room(*out, *count, &capacity, sizeof **out);
            (*out)[(*count)++] = (struct ip_range){ip_from_system(each->Address.lpSockaddr, family),
                                                   SMALLER(bits, 128)};
        }
    }
    return true;
}

void socket_adopt(os_socket socket) {
    u_long on = 1;
    SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
    ioctlsocket((SOCKET)socket, (long)FIONBIO, &on);
    native_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

static os_socket adopted(SOCKET made) {
    if (!succeeded(made != INVALID_SOCKET))
        return NO_SOCKET;
    socket_adopt((os_socket)made);
    return (os_socket)made;
}

os_socket native_open(int family) {
    return adopted(socket(family, SOCK_STREAM, 0));
}

os_socket socket_accept(os_socket listener) {
    return adopted(accept((SOCKET)listener, NULL, NULL));
}

static bool counted(int result, size_t *count) {
    *count = result > 0 ? (size_t)result : 0;
    return native_succeeded(result);
}

bool socket_read(os_socket socket, void *bytes, size_t capacity, size_t *got) {
    return counted(recv((SOCKET)socket, bytes, (int)SMALLER(capacity, INT_MAX), 0), got);
}

bool socket_write(os_socket socket, const void *bytes, size_t size, size_t *sent) {
    return counted(send((SOCKET)socket, bytes, (int)SMALLER(size, INT_MAX), 0), sent);
}

void socket_end_writing(os_socket socket) {
    shutdown((SOCKET)socket, SD_SEND);
}

/* Winsock reads as many sockets as the count says, whatever FD_SETSIZE is. */
static fd_set *new_set(size_t capacity) {
    return memory_alloc(sizeof(fd_set) + capacity * sizeof(SOCKET));
}

static void add_if(bool wanted, os_socket socket, fd_set *set) {
    SOCKET *sockets = (SOCKET *)((char *)set + offsetof(fd_set, fd_array));
    if (wanted && socket != NO_SOCKET)
        sockets[set->fd_count++] = (SOCKET)socket;
}

/* WSAPoll does not tell of a failed connect before Windows 10 2004. */
bool socket_wait(struct socket_watch *watches, size_t count, int64_t most_ms) {
    AUTO_FREE fd_set *readable = new_set(count);
    AUTO_FREE fd_set *writable = new_set(count);
    AUTO_FREE fd_set *failed = new_set(count);
    for (size_t i = 0; i < count; i++) {
        add_if(watches[i].read, watches[i].socket, readable);
        add_if(watches[i].write, watches[i].socket, writable);
        add_if(watches[i].write, watches[i].socket, failed);
    }
    int64_t wait_ms = SMALLER(most_ms, INT_MAX);
    struct timeval limit = {(long)(wait_ms / 1000), (long)(wait_ms % 1000 * 1000)};
    int ready = 0;
    if (readable->fd_count + writable->fd_count == 0)
        os_sleep_ms(most_ms == WAIT_FOREVER ? INT_MAX : wait_ms);
    else
        ready = select(0, readable, writable, failed, most_ms == WAIT_FOREVER ? NULL : &limit);
    for (size_t i = 0; i < count; i++) {
        SOCKET socket = (SOCKET)watches[i].socket;
        watches[i].ready =
            ready > 0 &&
            ((watches[i].read && FD_ISSET(socket, readable)) ||
             (watches[i].write && (FD_ISSET(socket, writable) || FD_ISSET(socket, failed))));
    }
    return ready > 0;
}

bool socket_is_hung_up(os_socket socket) {
    WSAPOLLFD polled = {.fd = (SOCKET)socket, .events = POLLRDNORM};
    return WSAPoll(&polled, 1, 0) > 0 && polled.revents & (POLLHUP | POLLERR);
}

void socket_close(os_socket socket) {
    if (socket != NO_SOCKET)
        closesocket((SOCKET)socket);
}

#include "base/os/posix/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __APPLE__
/* The flag is set a moment late, which is harmless: process_start passes only what it is given. */
#define pipe2(ends, flags) pipe(ends)
#define SOCK_CLOEXEC 0
#define MSG_CMSG_CLOEXEC 0
#else
#include <sys/syscall.h>
#endif

static bool keep_from_children(int fd) {
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
}

bool os_pipe(int ends[2]) {
    return pipe2(ends, O_CLOEXEC) == 0 && keep_from_children(ends[0]) &&
           keep_from_children(ends[1]);
}

bool os_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
           keep_from_children(ends[0]) && keep_from_children(ends[1]);
}

ssize_t os_send(int socket, const void *bytes, size_t size, int descriptor) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};
    if (descriptor >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    }
    return sendmsg(socket, &message, 0);
}

ssize_t os_receive(int socket, void *bytes, size_t capacity, int *descriptor) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec data = {bytes, capacity};
    struct msghdr message = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    ssize_t got;
    do
        got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    while (got < 0 && errno == EINTR);

    const struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        os_close(descriptor);
        memcpy(descriptor, CMSG_DATA(header), sizeof *descriptor);
        keep_from_children(*descriptor);
    }
    return got;
}

int os_watch_child(pid_t child) {
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, child, 0);
#else
    (void)child;
    return -1;
#endif
}

void os_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* base/os/posix/descriptor.h: pipes and local sockets, made so that no child inherits them. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

MUST_CHECK bool os_pipe(int ends[2]);
MUST_CHECK bool os_socket_pair(int ends[2]);

/* As send, with a descriptor unless that is -1. */
ssize_t os_send(int socket, const void *bytes, size_t size, int descriptor);
/* As recv. A descriptor that comes with the bytes goes in *descriptor, which else stays as it is.
 */
ssize_t os_receive(int socket, void *bytes, size_t capacity, int *descriptor);

/* Becomes readable when the child ends. -1 where the system has no such thing. */
int os_watch_child(pid_t child);

/* Closes *fd, unless it is -1, and makes it -1. */
void os_close(int *fd);

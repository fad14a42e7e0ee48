/* base/os/posix/spawn.h: posix_spawn, with our own signal settings undone for the child.
 * Unlike fork, it costs the same however large the server has grown. */
#pragma once

#include "base/os/process.h"

#include <sys/types.h>

/* In a session of its own. It gets descriptors[N] as N. A failure sets errno. */
MUST_CHECK bool os_spawn(const char *program, char *const *arguments, char *const *environment,
                         const int *descriptors, size_t count, pid_t *out);

/* Waits for the child's end, and returns its exit code, or 128 and the signal that ended it. */
int os_reap(pid_t child);

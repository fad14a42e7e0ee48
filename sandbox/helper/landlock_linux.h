/* sandbox/helper/landlock_linux.h: has the kernel refuse to start all but some programs.
 * Its numbers are spelled out, since a build on older headers must still use a newer kernel. */
#pragma once

#include <stdbool.h>
#include <unistd.h>

enum { CALL_LANDLOCK_CREATE = 444, CALL_LANDLOCK_ADD_RULE, CALL_LANDLOCK_RESTRICT };

/* Below 1 where the kernel has no Landlock. */
static inline long landlock_version(void) {
    enum { ASK_VERSION = 1 };
    return syscall(CALL_LANDLOCK_CREATE, NULL, 0, ASK_VERSION);
}

/* Files, or folders of them; one that is missing is passed over. A failure sets errno. */
bool landlock_allow_only(char *const *programs);

/* sandbox/linux/public_usr.h: /usr as an ordinary user may read it, for a jail that root starts.
 *
 * The agent then has root's user id, so it owns root's files. An ID-mapped mount on which root owns
 * nothing takes that away. It needs Linux 5.12, CAP_SYS_ADMIN and a file system that has them. */
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>

struct public_usr {
    /* Where it is mounted; NULL if it could not be. */
    char *path;
    /* What the thread had before. */
    int old_namespace;
    int old_folder;
};

#define AUTO_PUBLIC_USR AUTO(public_usr_end)

/* Until the end, only this thread and the programs that it starts see the mount, in `scratch`.
 * Does nothing for an ordinary user. */
struct public_usr public_usr_begin(const char *scratch);
void public_usr_end(struct public_usr *usr);
/* Whether this is root, on a machine that can't make the mount. */
bool public_usr_is_lacking(void);

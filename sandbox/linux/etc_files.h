/* sandbox/linux/etc_files.h: which files of the host's /etc a jail may see.
 *
 * /etc holds keys, and passwords for proxies and package mirrors, so a file needs a reason:
 *   - it is as its package shipped it, and so says nothing about this host; or
 *   - it is among those that every program needs, such as the root certificates; or
 *   - it is a setting of a known tool, and no line of it looks like a credential.
 * In each case, every user of the host must be able to read it. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

/* A number that changes when the answer of etc_files_list, or a file in it, may have. */
uint64_t etc_files_stamp(void);
/* Adds files and links. It reads them all, so it is slow. */
void etc_files_list(struct string_list *out);

/* base/os/windows/link_internal.h: tells links from files, and reads and writes them.
 *
 * Making a symbolic link takes a privilege that most Windows users lack. So the links we make are
 * stand-ins, as Cygwin's are: system files that hold a mark and the target. They reach a peer
 * unchanged, and no Windows program can be led anywhere by one. Real links and junctions are read.
 */
#pragma once

#include "base/os/windows/win32.h"

/* Whether an entry is worth asking link_read about. */
bool link_is_possible(DWORD attributes);
/* Whether a reparse point leads elsewhere; others, such as OneDrive's, are a file's own storage. */
bool link_is_real(HANDLE entry);

/* `entry` is open for reading, as the reparse point itself. NULL with EINVAL if it is no link. */
char *link_read(HANDLE entry);
/* `entry` is a new file with FILE_ATTRIBUTE_SYSTEM. */
MUST_CHECK bool link_write(HANDLE entry, const char *target);

/* base/os/windows/prelude.h: comes before every file of a Windows build. */
#pragma once

#include <string.h>
#include <winerror.h>

/* Library headers bring in these macros, which would silently take the place of our error codes.
 * Defined first, they can be removed, and a new clash does not compile. */
#undef ERROR_BUSY
#undef ERROR_CANCELLED
#undef ERROR_DISK_FULL
#undef ERROR_NOT_FOUND

/* The C runtime has no words for the errors of sockets and links. */
const char *windows_strerror(int cause);
#define strerror windows_strerror

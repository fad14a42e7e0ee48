/* base/os_prelude_windows.h: comes before every file of a Windows build.
 * Windows has macros named like some of our error codes, and library headers bring them in. They
 * would silently take the codes' place; defined first, they can be removed, and a new clash does
 * not compile. */
#pragma once

#include <_mingw.h>
#include <winerror.h>

#undef ERROR_BUSY
#undef ERROR_CANCELLED
#undef ERROR_DISK_FULL
#undef ERROR_NOT_FOUND

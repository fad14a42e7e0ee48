/* base/os/posix/dir_internal.h: an open folder. */
#pragma once

#include "base/os/dir.h"

struct dir {
    int fd;
};

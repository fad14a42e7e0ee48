#include "base/os/clone.h"

#include "base/os/posix/dir_internal.h"

#include <fcntl.h>

bool dir_link_file(const struct dir *from, const char *from_name, const struct dir *to,
                   const char *to_name) {
    return linkat(from->fd, from_name, to->fd, to_name, 0) == 0;
}

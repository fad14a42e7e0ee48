/* No jail here could keep a hard link from being written to, and NTFS has no reflinks. */
#include "base/os/clone.h"

#include <errno.h>

bool dir_clone_file(int from, const struct dir *to, const char *name) {
    (void)from, (void)to, (void)name;
    errno = ENOTSUP;
    return false;
}

bool dir_link_file(const struct dir *from, const char *from_name, const struct dir *to,
                   const char *to_name) {
    (void)from, (void)from_name, (void)to, (void)to_name;
    errno = ENOTSUP;
    return false;
}

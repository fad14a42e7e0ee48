#include "base/os/clone.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

bool dir_clone_file(int from, const struct dir *to, const char *name) {
    AUTO_CLOSE int fd = dir_create_file(to, name, 0600);
    if (fd < 0)
        return false;
    if (ioctl(fd, FICLONE, from) == 0)
        return true;
    int cause = errno;
    dir_remove_file(to, name);
    errno = cause;
    return false;
}

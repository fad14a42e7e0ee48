#include "base/os/clone.h"

#include "base/os/posix/dir_internal.h"

#include <stdint.h>

/* In libSystem since macOS 10.12, but in no header that every SDK has. */
int fclonefileat(int from, int to_folder, const char *name, uint32_t flags);

bool dir_clone_file(int from, const struct dir *to, const char *name) {
    return fclonefileat(from, to->fd, name, 0) == 0;
}

#include "sandbox/linux/devices.h"

#include "base/file.h"
#include "base/memory.h"
#include "sandbox/options.h"

#include <sys/stat.h>

/* Those that bubblewrap's --dev takes from the host, but for /dev/tty. */
static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
};

/* A disk or a container may let a device be made, but not opened. */
static bool can_use_devices(const char *folder) {
    AUTO_FREE char *null = path_join(folder, "null");
    AUTO_CLOSE int fd = os_open(null, OPEN_READ);
    return fd >= 0;
}

void devices_add_copies(const char *folder, struct string_list *options) {
    /* Old bubblewraps can't mount over this one, and the jail has no terminal anyway. */
    ADD_WORDS(options, "--remount-ro", "/dev/tty");
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        AUTO_FREE char *copy = path_join(folder, path_name(devices[i]));
        struct stat original;
        if (stat(devices[i], &original) != 0 ||
            mknod(copy, S_IFCHR | 0600, original.st_rdev) != 0 || !can_use_devices(folder))
            return;
        ADD_WORDS(options, "--dev-bind", copy, devices[i]);
    }
}

#include "tests/unit/unit.h"

#include "base/os/system.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"

int scratch_setup(void **state) {
    const char *parent = os_env("TMPDIR") ? os_env("TMPDIR") : os_env("TEMP");
    AUTO_FREE char *unique = random_hex(6);
    AUTO_FREE char *path = text_format("%s/guestroom-test-%s", parent ? parent : "/tmp", unique);
    *state = os_make_folder(path) ? os_real_path(path) : NULL;
    return *state ? 0 : -1;
}

int scratch_teardown(void **state) {
    AUTO_FREE char *path = *state;
    return remove_tree(path) ? 0 : -1;
}

#include "sandbox/helper_file.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <xxhash.h>

extern const struct asset helper_assets[];

static bool is_in_place(const char *path, const struct asset *helper) {
    struct file_stamp stamp;
    return os_stat(path, &stamp) && stamp.size == helper->size && (stamp.mode & 0100);
}

/* Under a lock, since the server and a command may both come to it, and a jail that is starting
 * fails if its helper is replaced. */
static bool write_once(const char *folder, const char *path, const struct asset *helper,
                       struct error *err) {
    if (!folder_make(folder, err))
        return false;
    AUTO_FREE char *lock_path = path_join(folder, "lock");
    AUTO_CLOSE int lock = os_open(lock_path, OPEN_UPDATE);
    if (lock < 0 || !os_lock(lock, true))
        return error_system(err, "cannot lock %s", lock_path);
    if (is_in_place(path, helper))
        return true;
    return file_replace(path, helper->data, helper->size, SURVIVE_POWER_CUT, err) &&
           (os_set_mode(path, 0700) || error_system(err, "cannot make %s executable", path));
}

bool helper_file_place(const char *state, char **out, struct error *err) {
    const struct asset *helper = &helper_assets[0];
    AUTO_FREE char *folder = path_join(state, "sandbox");
    /* Named by content: a server of the last release may still be using its own. */
    AUTO_FREE char *path = text_format("%s/helper-%016" PRIx64, folder,
                                       (uint64_t)XXH3_64bits(helper->data, helper->size));
    if (!is_in_place(path, helper) && !write_once(folder, path, helper, err))
        return false;
    *out = os_real_path(path);
    return *out || error_system(err, "cannot find %s", path);
}

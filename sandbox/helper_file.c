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

bool helper_file_place(const char *state, char **out, struct error *err) {
    /* One writer at a time, since a mount fails if its file is replaced meanwhile. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCK_SCOPE(&mutex);

    const struct asset *helper = &helper_assets[0];
    AUTO_FREE char *folder = path_join(state, "sandbox");
    /* Named by content: a server of the last release may still be using its own. */
    AUTO_FREE char *path = text_format("%s/helper-%016" PRIx64, folder,
                                       (uint64_t)XXH3_64bits(helper->data, helper->size));
    if (!is_in_place(path, helper)) {
        if (!folder_make(folder, err) ||
            !file_replace(path, helper->data, helper->size, SURVIVE_POWER_CUT, err))
            return false;
        if (!os_set_mode(path, 0700))
            return error_system(err, "cannot make %s executable", path);
    }
    *out = os_real_path(path);
    return *out || error_system(err, "cannot find %s", path);
}

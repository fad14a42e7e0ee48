#include "base/remove.h"

#include "base/file.h"
#include "base/random.h"

#include <errno.h>

/* Deeper folders are moved to the top and met again, which bounds stack and descriptors. */
enum { DEEPEST = 32 };

struct sweep {
    const struct dir *top;
    const struct dir *here;
    unsigned depth;
    size_t seen;
    int failure;
};

static bool remove_folder(const struct sweep *above, const char *name);

static bool remove_entry(void *context, const char *name, enum file_kind kind) {
    struct sweep *sweep = context;
    sweep->seen++;
    bool removed =
        kind == FILE_FOLDER ? remove_folder(sweep, name) : dir_remove_file(sweep->here, name);
    if (!removed && errno != ENOENT)
        sweep->failure = errno;
    return true;
}

static bool remove_folder(const struct sweep *above, const char *name) {
    struct file_stamp stamp;
    if (!dir_stat(above->here, name, &stamp))
        return false;
    if ((stamp.mode & 0700) != 0700 && !dir_set_mode(above->here, name, 0700))
        return false;
    if (above->depth == DEEPEST) {
        AUTO_FREE char *unique = random_hex(8);
        return dir_rename(above->here, name, above->top, unique);
    }

    AUTO_DIR struct dir *dir = dir_open_child(above->here, name);
    if (!dir)
        return false;
    for (;;) {
        struct sweep sweep = {above->top ? above->top : dir, dir, above->depth + 1, 0, 0};
        if (!dir_list(dir, remove_entry, &sweep))
            return false;
        errno = sweep.failure;
        if (sweep.failure != 0)
            return false;
        if (dir_remove_child(above->here, name))
            return true;
        if (sweep.seen == 0)
            return false;
    }
}

bool remove_tree_at(const struct dir *parent, const char *name) {
    struct file_stamp stamp;
    if (!dir_stat(parent, name, &stamp))
        return errno == ENOENT;
    struct sweep sweep = {.here = parent};
    remove_entry(&sweep, name, stamp.kind);
    errno = sweep.failure;
    return sweep.failure == 0;
}

bool remove_tree(const char *path) {
    AUTO_FREE char *folder = path_parent(path);
    AUTO_DIR struct dir *parent = dir_open(folder);
    return parent ? remove_tree_at(parent, path_name(path)) : errno == ENOENT;
}

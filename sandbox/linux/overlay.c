#include "sandbox/linux/overlay.h"

#include "base/file.h"
#include "base/remove.h"
#include "sandbox/options.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* Only folders that both layers have are entered. Each level holds four descriptors. */
enum { DEEPEST = 256 };

static const char upper_name[] = "upper";
/* On a folder that replaces the one below. bubblewrap mounts with "userxattr", under which the
 * kernel copies a file up whole and never redirects a folder. */
static const char opaque_attribute[] = "user.overlay.opaque";

bool overlay_add_options(const struct jail_spec *spec, const char *place, struct string_list *out,
                         struct error *err) {
    AUTO_FREE char *upper = path_join(spec->scratch, upper_name);
    AUTO_FREE char *work = path_join(spec->scratch, "work");
    struct file_stamp top;
    if (!folder_make(upper, err) || !folder_make(work, err))
        return false;
    /* The kernel would mount one on a disk without such attributes, and fail only later. */
    if ((getxattr(upper, opaque_attribute, NULL, 0) < 0 && errno != ENODATA) ||
        !os_stat(spec->project, &top) || !os_set_mode(upper, top.mode))
        return error_system(err, "cannot make an overlay");
    ADD_WORDS(out, "--overlay-src", spec->project, "--overlay", upper, work, place);
    return true;
}

struct fold {
    const struct dir *upper, *lower;
    /* The same folder as `upper`. */
    int upper_fd;
    unsigned depth;
    size_t seen;
    int failure;
};

static bool fold_folder(const struct dir *upper, const struct dir *lower, unsigned depth);

static bool unlock(const struct dir *dir, const char *name, uint32_t mode) {
    return (mode & 0700) == 0700 || dir_set_mode(dir, name, mode | 0700);
}

static bool is_opaque(const struct fold *fold, const char *name, bool *out) {
    AUTO_CLOSE int fd = dir_open_file(fold->upper, name);
    char value = '\0';
    *out = fd >= 0 && fgetxattr(fd, opaque_attribute, &value, 1) == 1 && value == 'y';
    return fd >= 0 && (value != '\0' || errno == ENODATA);
}

static bool merge(const struct fold *fold, const char *name, uint32_t mode) {
    AUTO_DIR struct dir *upper = dir_open_child(fold->upper, name);
    AUTO_DIR struct dir *lower = upper && dir_set_mode(fold->lower, name, mode | 0700)
                                     ? dir_open_child(fold->lower, name)
                                     : NULL;
    return lower && fold_folder(upper, lower, fold->depth + 1) &&
           dir_remove_child(fold->upper, name);
}

static bool fold_entry(const struct fold *fold, const char *name) {
    struct stat written;
    struct file_stamp below = {0};
    if (fstatat(fold->upper_fd, name, &written, AT_SYMLINK_NOFOLLOW) != 0 ||
        (!dir_stat(fold->lower, name, &below) && errno != ENOENT))
        return false;
    bool is_whiteout = S_ISCHR(written.st_mode) && written.st_rdev == 0;
    if (is_whiteout)
        return remove_tree_at(fold->lower, name) && dir_remove_file(fold->upper, name);
    if (S_ISDIR(written.st_mode)) {
        bool opaque = false;
        uint32_t mode = written.st_mode & 07777;
        if (!unlock(fold->upper, name, mode) || !is_opaque(fold, name, &opaque))
            return false;
        if (below.kind == FILE_FOLDER && !opaque)
            return merge(fold, name, mode);
    }
    return (below.kind == FILE_NONE || remove_tree_at(fold->lower, name)) &&
           dir_rename(fold->upper, name, fold->lower, name);
}

static bool visit(void *context, const char *name, enum file_kind kind) {
    (void)kind;
    struct fold *fold = context;
    fold->seen++;
    if (!fold_entry(fold, name))
        fold->failure = errno;
    return fold->failure == 0;
}

/* A listing may skip names while others leave the folder, so it is repeated until it is empty. */
static bool fold_folder(const struct dir *upper, const struct dir *lower, unsigned depth) {
    AUTO_CLOSE int fd = dir_open_file(upper, ".");
    if (depth == DEEPEST)
        errno = ENAMETOOLONG;
    while (fd >= 0 && depth < DEEPEST) {
        struct fold fold = {upper, lower, fd, depth, 0, 0};
        if (!dir_list(upper, visit, &fold))
            return false;
        errno = fold.failure;
        if (fold.failure != 0 || fold.seen == 0)
            return fold.failure == 0;
    }
    return false;
}

bool overlay_fold(const struct jail_spec *spec, struct error *err) {
    AUTO_FREE char *path = path_join(spec->scratch, upper_name);
    AUTO_DIR struct dir *upper = os_set_mode(path, 0700) ? dir_open(path) : NULL;
    if (!upper && errno == ENOENT)
        return true;
    AUTO_DIR struct dir *lower = upper ? dir_open(spec->project) : NULL;
    return (lower && fold_folder(upper, lower, 0)) ||
           error_system(err, "some of what the run wrote could not be moved into the project");
}

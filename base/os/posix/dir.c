#include "base/os/dir.h"

#include "base/memory.h"
#include "base/os/posix/dir_internal.h"
#include "base/os/posix/stamp_internal.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

static struct dir *open_folder(int parent, const char *name, int flags) {
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    if (fd < 0)
        return NULL;
    struct dir *dir = memory_alloc(sizeof *dir);
    dir->fd = fd;
    return dir;
}

struct dir *dir_open(const char *path) {
    return open_folder(AT_FDCWD, path, 0);
}

struct dir *dir_open_child(const struct dir *dir, const char *name) {
    struct dir *child = open_folder(dir->fd, name, O_NOFOLLOW);
    if (!child && errno == ELOOP)
        errno = ENOTDIR;
    return child;
}

void dir_close(struct dir *dir) {
    if (dir)
        cleanup_close(&dir->fd);
    free(dir);
}

void dir_release(struct dir **owner) {
    dir_close(STEAL(*owner));
}

static enum file_kind kind_of_entry(const struct dir *dir, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN)
        return kind_from_mode((mode_t)DTTOIF(entry->d_type));
    struct file_stamp stamp;
    return dir_stat(dir, entry->d_name, &stamp) ? stamp.kind : FILE_NONE;
}

bool dir_list(const struct dir *dir, dir_visitor *visit, void *context) {
    /* A descriptor of its own, so that listings do not share a position. */
    AUTO_CLOSE int fd = openat(dir->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return false;
    steal_fd(&fd);

    int cause = 0;
    for (bool more = true; more;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        cause = entry ? 0 : errno;
        more = entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
                         visit(context, entry->d_name, kind_of_entry(dir, entry)));
    }
    closedir(stream);
    errno = cause;
    return cause == 0;
}

bool dir_stat(const struct dir *dir, const char *name, struct file_stamp *out) {
    struct stat status;
    if (fstatat(dir->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    *out = stamp_from_stat(&status);
    return true;
}

int dir_open_file(const struct dir *dir, const char *name) {
    return openat(dir->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

int dir_open_to_write(const struct dir *dir, const char *name) {
    return openat(dir->fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

char *dir_read_link(const struct dir *dir, const char *name) {
    char target[PATH_MAX];
    ssize_t length = readlinkat(dir->fd, name, target, sizeof target);
    return length < 0 ? NULL : text_copy_part(target, (size_t)length);
}

int dir_create_file(const struct dir *dir, const char *name, uint32_t mode) {
    return openat(dir->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)mode);
}

bool dir_make_child(const struct dir *dir, const char *name) {
    return mkdirat(dir->fd, name, 0777) == 0;
}

bool dir_make_link(const struct dir *dir, const char *name, const char *target) {
    return symlinkat(target, dir->fd, name) == 0;
}

bool dir_set_mode(const struct dir *dir, const char *name, uint32_t mode) {
    struct file_stamp stamp;
    if (!dir_stat(dir, name, &stamp))
        return false;
    if (stamp.kind == FILE_LINK) {
        errno = ELOOP;
        return false;
    }
    /* C libraries before glibc 2.32 refuse the flag. */
    return fchmodat(dir->fd, name, (mode_t)mode, AT_SYMLINK_NOFOLLOW) == 0 ||
           (errno == ENOTSUP && fchmodat(dir->fd, name, (mode_t)mode, 0) == 0);
}

bool dir_rename(const struct dir *from, const char *from_name, const struct dir *to,
                const char *to_name) {
    return renameat(from->fd, from_name, to->fd, to_name) == 0;
}

bool dir_remove_file(const struct dir *dir, const char *name) {
    return unlinkat(dir->fd, name, 0) == 0;
}

bool dir_remove_child(const struct dir *dir, const char *name) {
    return unlinkat(dir->fd, name, AT_REMOVEDIR) == 0;
}

bool dir_sync(const struct dir *dir) {
    return fsync(dir->fd) == 0;
}

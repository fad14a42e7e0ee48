/* base/os/file.h: files by path and by descriptor.
 * As everywhere in base/os/: paths are UTF-8 with '/', no descriptor is inherited, and a failure
 * returns false, NULL or -1 and sets errno. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdint.h>

enum file_kind { FILE_NONE, FILE_REGULAR, FILE_LINK, FILE_FOLDER, FILE_SPECIAL };

struct file_stamp {
    enum file_kind kind;
    /* Permission bits alone. */
    uint32_t mode;
    uint64_t size;
    uint64_t disk_bytes;
    uint64_t inode;
    uint64_t links;
    int64_t mtime_ns;
    int64_t ctime_ns;
};

enum open_mode {
    OPEN_READ,
    /* The others make a missing file, for its owner alone, and can also read. */
    OPEN_TRUNCATE,
    OPEN_UPDATE,
    OPEN_APPEND,
};

int os_open(const char *path, enum open_mode mode);
/* A file in `folder` that is gone once it is closed. */
int os_open_scratch(const char *folder);
/* Follows links. */
MUST_CHECK bool os_stat(const char *path, struct file_stamp *out);
MUST_CHECK bool os_stat_fd(int fd, struct file_stamp *out);

/* *got is 0 at the end. */
MUST_CHECK bool os_read(int fd, void *bytes, size_t capacity, size_t *got);
/* Stops short of `capacity` only at the end. */
MUST_CHECK bool os_read_at(int fd, void *bytes, size_t capacity, uint64_t offset, size_t *got);
/* These write all the bytes. */
MUST_CHECK bool os_write(int fd, const void *bytes, size_t size);
MUST_CHECK bool os_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
MUST_CHECK bool os_seek(int fd, uint64_t offset);
MUST_CHECK bool os_truncate(int fd, uint64_t size);
MUST_CHECK bool os_sync(int fd);
MUST_CHECK bool os_set_mtime(int fd, int64_t mtime_ns);

/* An exclusive lock that lasts until `fd` is closed or the process dies. */
MUST_CHECK bool os_lock(int fd, bool wait);

/* For reading; `size` is not 0. */
const void *os_map(int fd, size_t size);
void os_unmap(const void *bytes, size_t size);

/* For its owner alone. */
MUST_CHECK bool os_make_folder(const char *path);
MUST_CHECK bool os_set_mode(const char *path, uint32_t mode);
/* Replaces a file at `to`. */
MUST_CHECK bool os_rename(const char *from, const char *to);
/* A second name for a file. */
MUST_CHECK bool os_link(const char *from, const char *to);
bool os_remove_file(const char *path);
/* Absolute, with links resolved. */
char *os_real_path(const char *path);
MUST_CHECK bool os_free_disk_bytes(const char *path, uint64_t *out);

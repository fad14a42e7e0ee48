/* base/os/posix/stamp_internal.h: reads a struct stat, whose fields differ between systems. */
#pragma once

#include "base/os/file.h"

#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static inline enum file_kind kind_from_mode(mode_t mode) {
    return S_ISREG(mode)   ? FILE_REGULAR
           : S_ISDIR(mode) ? FILE_FOLDER
           : S_ISLNK(mode) ? FILE_LINK
                           : FILE_SPECIAL;
}

/* Wraps instead of overflowing: a file can be given any date. */
static inline int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

static inline struct file_stamp stamp_from_stat(const struct stat *status) {
    return (struct file_stamp){
        .kind = kind_from_mode(status->st_mode),
        .mode = status->st_mode & 07777U,
        .size = (uint64_t)status->st_size,
        .disk_bytes = (uint64_t)status->st_blocks * 512,
        .inode = status->st_ino,
        .links = status->st_nlink,
        .mtime_ns = nanoseconds(status->st_mtim),
        .ctime_ns = nanoseconds(status->st_ctim),
    };
}

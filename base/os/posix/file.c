#include "base/os/file.h"

#include "base/os/posix/stamp_internal.h"
#include "base/random.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

int os_open(const char *path, enum open_mode mode) {
    static const int flags[] = {
        [OPEN_READ] = O_RDONLY,
        [OPEN_TRUNCATE] = O_RDWR | O_CREAT | O_TRUNC,
        [OPEN_UPDATE] = O_RDWR | O_CREAT,
        [OPEN_APPEND] = O_RDWR | O_CREAT | O_APPEND,
    };
    return open(path, flags[mode] | O_CLOEXEC, 0600);
}

int os_open_scratch(const char *folder) {
    AUTO_FREE char *unique = random_hex(8);
    AUTO_FREE char *path = text_format("%s/scratch-%s", folder, unique);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool os_stat(const char *path, struct file_stamp *out) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *out = stamp_from_stat(&status);
    return true;
}

bool os_stat_fd(int fd, struct file_stamp *out) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    *out = stamp_from_stat(&status);
    return true;
}

bool os_read(int fd, void *bytes, size_t capacity, size_t *got) {
    ssize_t count = 0;
    while ((count = read(fd, bytes, capacity)) < 0)
        if (errno != EINTR)
            return false;
    *got = (size_t)count;
    return true;
}

bool os_read_at(int fd, void *bytes, size_t capacity, uint64_t offset, size_t *got) {
    for (*got = 0; *got < capacity;) {
        ssize_t count = pread(fd, (char *)bytes + *got, capacity - *got, (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Counts one write's bytes. A used-up disk quota reads as a full disk. */
static bool advance(size_t *done, ssize_t count) {
    if (count >= 0)
        *done += (size_t)count;
    else if (errno == EDQUOT)
        errno = ENOSPC;
    return count >= 0 || errno == EINTR;
}

bool os_write(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;)
        if (!advance(&done, write(fd, (const char *)bytes + done, size - done)))
            return false;
    return true;
}

bool os_write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;)
        if (!advance(&done,
                     pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done))))
            return false;
    return true;
}

bool os_seek(int fd, uint64_t offset) {
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0;
}

bool os_truncate(int fd, uint64_t size) {
    return ftruncate(fd, (off_t)size) == 0;
}

bool os_sync(int fd) {
    return fsync(fd) == 0;
}

bool os_set_mtime(int fd, int64_t mtime_ns) {
    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {.tv_sec = mtime_ns / 1000000000, .tv_nsec = mtime_ns < 0 ? 0 : mtime_ns % 1000000000},
    };
    return futimens(fd, times) == 0;
}

bool os_lock(int fd, bool wait) {
    while (flock(fd, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

const void *os_map(int fd, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void os_unmap(const void *bytes, size_t size) {
    if (bytes)
        munmap((void *)bytes, size);
}

bool os_make_folder(const char *path) {
    return mkdir(path, 0700) == 0;
}

bool os_set_mode(const char *path, uint32_t mode) {
    return chmod(path, (mode_t)mode) == 0;
}

bool os_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool os_link(const char *from, const char *to) {
    return link(from, to) == 0;
}

bool os_remove_file(const char *path) {
    return unlink(path) == 0;
}

char *os_real_path(const char *path) {
    return realpath(path, NULL);
}

bool os_free_disk_bytes(const char *path, uint64_t *out) {
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return false;
    *out = (uint64_t)disk.f_bavail * disk.f_frsize;
    return true;
}

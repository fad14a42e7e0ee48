#include "base/os/disk.h"

#include <sys/statvfs.h>

struct disk os_disk(const char *path) {
    struct disk disk = {{DISK_PLENTY, DISK_PLENTY}, {DISK_PLENTY, DISK_PLENTY}};
    struct statvfs facts;
    if (statvfs(path, &facts) != 0)
        return disk;
    /* A file system with no fixed number, as btrfs has none of inodes, reports 0. */
    if (facts.f_blocks > 0) {
        disk.size.bytes = (uint64_t)facts.f_blocks * facts.f_frsize;
        disk.free.bytes = (uint64_t)facts.f_bavail * facts.f_frsize;
    }
    if (facts.f_files > 0) {
        disk.size.inodes = facts.f_files;
        disk.free.inodes = facts.f_favail;
    }
    return disk;
}

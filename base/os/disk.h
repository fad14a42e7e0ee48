/* base/os/disk.h: how large a file system is, and how much of it is left. */
#pragma once

#include <stdint.h>

/* The two things that a file system can run out of. */
struct disk_amount {
    uint64_t bytes;
    uint64_t inodes;
};

struct disk {
    struct disk_amount size;
    /* For an ordinary user. */
    struct disk_amount free;
};

/* Stands for what has no limit, or can't be learnt. Sums of a few do not overflow. */
#define DISK_PLENTY (UINT64_C(1) << 60)

struct disk os_disk(const char *path);

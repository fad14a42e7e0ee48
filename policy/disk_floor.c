#include "policy/disk_floor.h"

#include "base/memory.h"
#include "base/units.h"

enum { PARTS = 32, PART_MOST_INODES = 2048, SHORT_INODES = 32768 };
#define PART_MOST_BYTES ((uint64_t)(64 * MB))
#define SHORT_BYTES ((uint64_t)GB)

struct disk_amount disk_floor(const struct disk *disk, enum disk_floor floor) {
    return (struct disk_amount){floor * SMALLER(disk->size.bytes / PARTS, PART_MOST_BYTES),
                                floor * SMALLER(disk->size.inodes / PARTS, PART_MOST_INODES)};
}

bool disk_has_room(const struct disk *disk, enum disk_floor floor, struct disk_amount more) {
    struct disk_amount least = disk_floor(disk, floor);
    return disk->free.bytes >= least.bytes + SMALLER(more.bytes, DISK_PLENTY) &&
           disk->free.inodes >= least.inodes + more.inodes;
}

bool disk_is_hogged(const struct disk *disk, struct disk_amount taken) {
    return disk->free.bytes < SMALLER(taken.bytes, SHORT_BYTES) ||
           disk->free.inodes < SMALLER(taken.inodes, SHORT_INODES);
}

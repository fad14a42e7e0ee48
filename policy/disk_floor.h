/* policy/disk_floor.h: how much of the host's disk peers must leave free.
 * The floors follow from the disk's size alone, so they do not sink as it fills. */
#pragma once

#include "base/os/disk.h"

#include <stdbool.h>

/* Each is twice the one before, so that what stops at one leaves room for those below it. */
enum disk_floor {
    /* No run goes on for long below this. The rest is for results and the database. */
    FLOOR_HOST = 1,
    /* A run that is writing is stopped. */
    FLOOR_RUNS = 2,
    /* No upload or new run is taken. */
    FLOOR_NEW_WORK = 4,
};

struct disk_amount disk_floor(const struct disk *disk, enum disk_floor floor);
/* Whether `more` can be taken without going below the floor. */
bool disk_has_room(const struct disk *disk, enum disk_floor floor, struct disk_amount more);
/* Whether one who has `taken` so much leaves the others too little: less than it took itself, once
 * the disk is getting short. */
bool disk_is_hogged(const struct disk *disk, struct disk_amount taken);

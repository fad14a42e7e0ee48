/* transfer/workspace/headroom.h: holds an upload, while it is unpacked, to the disk's floor and to
 * the room that the host has for its peer, which is the limits' disk_bytes. */
#pragma once

#include "base/stream.h"
#include "policy/disk_floor.h"
#include "transfer/workspace/placer.h"

/* Set the first three to start. */
struct headroom {
    const char *folder;
    const struct limits *limits;
    /* NULL where each entry is made before the next is added. */
    const struct placer *placer;
    /* What the upload adds to the tree. All that the placer has not made is still to come. */
    struct disk_amount added;
    /* Since the disk was last looked at. */
    uint64_t unchecked_bytes;
};

/* Before an entry's bytes are read. */
MUST_CHECK bool headroom_add_entry(struct headroom *room, uint64_t size, struct error *err);
/* Whether the disk can take all that is still to come. */
MUST_CHECK bool headroom_check_disk(struct headroom *room, struct error *err);
MUST_CHECK bool headroom_check_share(int64_t share_left, uint64_t bytes, struct error *err);

/* Reads `from`, and fails once the disk is short: others write to it too. */
struct headroom_reader {
    struct headroom *room;
    const struct reader *from;
};
struct reader headroom_reader(struct headroom_reader *state);

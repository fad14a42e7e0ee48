#include "transfer/workspace/headroom.h"

#include "base/memory.h"

enum { CHECK_EVERY_BYTES = 512 * 1024 };

static bool check_disk(struct headroom *room, uint64_t more_bytes, struct error *err) {
    room->unchecked_bytes = 0;
    struct disk_amount made = room->placer ? placer_made(room->placer) : room->added;
    struct disk_amount to_come = {room->added.bytes - made.bytes + more_bytes,
                                  room->added.inodes - made.inodes};
    struct disk disk = os_disk(room->folder);
    if (disk_has_room(&disk, FLOOR_NEW_WORK, to_come))
        return true;
    bool has_inodes = disk.free.inodes >= disk_floor(&disk, FLOOR_NEW_WORK).inodes + to_come.inodes;
    return error_set(err, ERROR_DISK_FULL,
                     "the host's disk has no room for %s; send less, delete workspaces that you "
                     "no longer need, or ask the host to free some space",
                     has_inodes ? "this upload" : "so many files");
}

bool headroom_check_disk(struct headroom *room, struct error *err) {
    return check_disk(room, 0, err);
}

bool headroom_check_share(int64_t share_left, uint64_t bytes, struct error *err) {
    return !limit_exceeded(share_left, bytes) ||
           error_set(err, ERROR_DISK_FULL,
                     "the host has no room for this project, which takes about twice its size "
                     "there: %s of your share is left; send less, or delete results and "
                     "workspaces that you no longer need",
                     amount_show(share_left, UNIT_BYTES).text);
}

bool headroom_add_entry(struct headroom *room, uint64_t size, struct error *err) {
    size = SMALLER(size, DISK_PLENTY);
    room->added.bytes += placer_disk_bytes(size);
    room->added.inodes++;
    room->unchecked_bytes += placer_disk_bytes(size);
    /* The pack takes the bytes too. */
    return room->unchecked_bytes < CHECK_EVERY_BYTES ||
           (headroom_check_share(room->limits->disk_bytes, room->added.bytes + size, err) &&
            check_disk(room, size, err));
}

static bool read_if_room(void *context, void *bytes, size_t capacity, size_t *got,
                         struct error *err) {
    struct headroom_reader *state = context;
    if (!reader_read(state->from, bytes, capacity, got, err))
        return false;
    state->room->unchecked_bytes += *got;
    return state->room->unchecked_bytes < CHECK_EVERY_BYTES || check_disk(state->room, 0, err);
}

struct reader headroom_reader(struct headroom_reader *state) {
    return (struct reader){read_if_room, state};
}

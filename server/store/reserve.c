#include "server/store/reserve_internal.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "policy/disk_floor.h"

/* Several, since whoever filled the disk may take what one frees. */
enum { PIECES = 12, PIECE_BYTES = 128 * 1024 };

static char *piece_path(const char *state, int number) {
    return text_format("%s/reserve/%d", state, number);
}

bool reserve_spend(const char *state) {
    for (int number = PIECES; number > 0; number--) {
        AUTO_FREE char *path = piece_path(state, number);
        if (os_remove_file(path))
            return true;
    }
    return false;
}

bool reserve_is_needed(const char *state) {
    return os_disk(state).free.bytes < PIECE_BYTES;
}

static bool make_piece(const char *path, const char *bytes) {
    AUTO_CLOSE int fd = os_open(path, OPEN_TRUNCATE);
    if (fd >= 0 && os_write(fd, bytes, PIECE_BYTES) && close(steal_fd(&fd)) == 0)
        return true;
    os_remove_file(path);
    return false;
}

void reserve_refill(const char *state) {
    AUTO_FREE char *last = piece_path(state, PIECES);
    if (file_exists(last))
        return;
    AUTO_FREE char *folder = path_parent(last);
    AUTO_FREE char *bytes = memory_alloc(PIECE_BYTES);
    struct disk disk = os_disk(state);
    struct disk_amount whole = {(uint64_t)PIECES * PIECE_BYTES, PIECES};
    struct error tried_again_later;
    bool going = disk_has_room(&disk, FLOOR_HOST, whole) && folder_make(folder, &tried_again_later);
    for (int number = 1; going && number <= PIECES; number++) {
        AUTO_FREE char *path = piece_path(state, number);
        /* A disk that compresses would store zeros in no room at all. */
        os_random(bytes, PIECE_BYTES);
        going = file_exists(path) || make_piece(path, bytes);
    }
}

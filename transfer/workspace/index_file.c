#include "transfer/workspace/index_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/heap.h"
#include "transfer/binary.h"

#include <errno.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the index is memory, little-endian");

static const struct binary_format format = {"GR-INDEX", 2, "the workspace", ERROR_CORRUPT_STATE};

struct head {
    char mark[BINARY_MARK_BYTES];
    uint32_t record_count, slot_count, path_bytes;
    uint64_t seed, pack_bytes, unlisted_bytes;
    int64_t verified_ns;
    uint64_t server_id;
    /* Of the rest of the file. */
    uint64_t checksum;
};

struct part {
    void *bytes;
    size_t size;
};

enum { PART_COUNT = 3 };

static struct part part_of(const struct catalog *catalog, size_t which) {
    const struct part parts[PART_COUNT] = {
        {catalog->records, catalog->count * sizeof *catalog->records},
        {catalog->slots, catalog->slot_count * sizeof *catalog->slots},
        {catalog->paths.data, catalog->paths.size},
    };
    return parts[which];
}

static uint64_t checksum(const struct head *head, const struct catalog *catalog) {
    uint64_t sum = XXH3_64bits(head, offsetof(struct head, checksum));
    for (size_t i = 0; i < PART_COUNT; i++)
        sum = XXH3_64bits_withSeed(part_of(catalog, i).bytes, part_of(catalog, i).size, sum);
    return sum;
}

static bool read_catalog(int fd, const struct head *head, struct catalog *catalog) {
    /* Growing by a few files then copies nothing. */
    enum { SPARE_RECORDS = 1024, SPARE_PATH_BYTES = 64 * 1024 };
    uint64_t size = (uint64_t)head->record_count * sizeof(struct record) +
                    (uint64_t)head->slot_count * sizeof(uint32_t) + head->path_bytes;
    struct file_stamp file;
    if (!os_stat_fd(fd, &file) || file.size != sizeof *head + size)
        return false;

    catalog->seed = head->seed;
    catalog->count = head->record_count;
    catalog->capacity = catalog->count + SPARE_RECORDS;
    catalog->records = memory_resize(NULL, catalog->capacity, sizeof *catalog->records);
    catalog->slot_count = head->slot_count;
    catalog->slots = memory_resize(NULL, catalog->slot_count, sizeof *catalog->slots);
    buffer_reserve(&catalog->paths, (size_t)head->path_bytes + SPARE_PATH_BYTES);
    buffer_resize(&catalog->paths, head->path_bytes);
    uint64_t offset = sizeof *head;
    for (size_t i = 0, got = 0; i < PART_COUNT; i++, offset += got) {
        struct part part = part_of(catalog, i);
        os_block_populate(part.bytes, part.size);
        if (!os_read_at(fd, part.bytes, part.size, offset, &got) || got < part.size)
            return false;
    }
    return checksum(head, catalog) == head->checksum;
}

bool index_load(struct workspace *workspace, enum index_state *out, struct error *err) {
    AUTO_CLOSE int fd = os_open(workspace->index_path, OPEN_READ);
    *out = fd < 0 ? INDEX_MISSING : INDEX_DAMAGED;
    if (fd < 0 && errno == ENOENT)
        return true;
    struct head head = {0};
    size_t got = 0;
    if (fd < 0 || !os_read_at(fd, &head, sizeof head, 0, &got))
        return error_system(err, "cannot read %s", workspace->index_path);
    struct error refusal;
    if (!binary_check_mark(head.mark, got, &format, &refusal))
        return refusal.code != ERROR_NEWER_FORMAT ||
               error_set(err, refusal.code, "%s", refusal.message);

    AUTO(catalog_free) struct catalog catalog = {0};
    if (!read_catalog(fd, &head, &catalog))
        return true;
    struct catalog unused = workspace->catalog;
    workspace->catalog = catalog;
    catalog = unused;
    workspace->pack.written = head.pack_bytes;
    workspace->unlisted_bytes = head.unlisted_bytes;
    workspace->opened_at_ns = workspace->verified_ns = head.verified_ns;
    *out = head.server_id == workspace->server_id ? INDEX_OF_THIS_SERVER : INDEX_OF_ANOTHER_SERVER;
    return true;
}

bool index_read_pack_bytes(const char *path, uint64_t *out) {
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    struct head head;
    size_t got = 0;
    struct error unknown;
    if (fd < 0 || !os_read_at(fd, &head, sizeof head, 0, &got) || got < sizeof head ||
        !binary_check_mark(head.mark, got, &format, &unknown))
        return false;
    *out = head.pack_bytes;
    return true;
}

/* It overwrites in place, which is far cheaper than a new file. The checksum shows a torn write,
 * and the last index would be of no use then, as the tree has moved on. */
bool index_save(const struct workspace *workspace, struct error *err) {
    const struct catalog *catalog = &workspace->catalog;
    struct head head = {.record_count = (uint32_t)catalog->count,
                        .slot_count = (uint32_t)catalog->slot_count,
                        .path_bytes = (uint32_t)catalog->paths.size,
                        .seed = catalog->seed,
                        .pack_bytes = workspace->pack.written,
                        .unlisted_bytes = workspace->unlisted_bytes,
                        .verified_ns = workspace->verified_ns,
                        .server_id = workspace->server_id};
    AUTO_BUFFER struct buffer mark = {0};
    /* Version 2 adds only what comes with a base, so an older host can read all the others. */
    struct binary_format needed = format;
    needed.version = workspace->base >= 0 ? 2 : 1;
    binary_add_mark(&mark, &needed);
    memcpy(head.mark, mark.data, sizeof head.mark);
    head.checksum = checksum(&head, catalog);

    AUTO_CLOSE int fd = os_open(workspace->index_path, OPEN_UPDATE);
    bool written = fd >= 0 && os_write(fd, &head, sizeof head);
    uint64_t size = sizeof head;
    for (size_t i = 0; written && i < PART_COUNT; i++) {
        struct part part = part_of(catalog, i);
        written = file_update_at(fd, part.bytes, part.size, size);
        size += part.size;
    }
    return (written && os_truncate(fd, size) && close(steal_fd(&fd)) == 0) ||
           error_system(err, "cannot write %s", workspace->index_path);
}

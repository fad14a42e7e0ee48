#include "client/run/mirror.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/heap.h"
#include "base/text.h"

#include <inttypes.h>
#include <xxhash.h>

#define MAGIC "GRMIRROR"
enum { MIRROR_FORMAT = 1, PART_COUNT = 3, LEAST_SLOTS = 64 };

struct header {
    char magic[8];
    uint32_t format;
    uint32_t has_included;
    int64_t version;
    char workspace[ID_MOST + 7];
    /* 0, which is the cautious answer, from a client that does not know it. */
    uint8_t has_safe_moves;
    uint64_t sizes[PART_COUNT];
    /* Of all else. The file is never synced, so a power cut can leave anything in it. */
    uint64_t sum;
};

_Static_assert(sizeof(struct header) == 128 && sizeof(struct mirror_entry) == 40,
               "the layout is the file's format");

static size_t slot_count(const struct mirror *mirror) {
    return mirror->slots.size / sizeof(uint32_t);
}

/* A slot holds an entry's index plus one. This finds the path's, or the free one where it goes. */
static uint32_t *slot_of(const struct mirror *mirror, const char *path) {
    uint32_t *slots = (uint32_t *)mirror->slots.data;
    size_t mask = slot_count(mirror) - 1;
    size_t at = (size_t)XXH3_64bits(path, strlen(path)) & mask;
    while (slots[at] && strcmp(mirror_path(mirror, mirror_at(mirror, slots[at] - 1)), path) != 0)
        at = (at + 1) & mask;
    return &slots[at];
}

struct mirror_entry *mirror_find(const struct mirror *mirror, const char *path) {
    uint32_t slot = slot_count(mirror) > 0 ? *slot_of(mirror, path) : 0;
    return slot ? mirror_at(mirror, slot - 1) : NULL;
}

struct mirror_entry *mirror_find_near(const struct mirror *mirror, const char *path, size_t *next) {
    struct mirror_entry *entry = *next < mirror_count(mirror) ? mirror_at(mirror, *next) : NULL;
    if (!entry || strcmp(mirror_path(mirror, entry), path) != 0)
        entry = mirror_find(mirror, path);
    if (entry)
        *next = (size_t)(entry - mirror_at(mirror, 0)) + 1;
    return entry;
}

static void double_slots(struct mirror *mirror) {
    size_t size = LARGER(2 * mirror->slots.size, LEAST_SLOTS * sizeof(uint32_t));
    buffer_free(&mirror->slots);
    memset(buffer_reserve(&mirror->slots, size), 0, size);
    buffer_resize(&mirror->slots, size);
    for (size_t i = 0; i < mirror_count(mirror); i++)
        *slot_of(mirror, mirror_path(mirror, mirror_at(mirror, i))) = (uint32_t)i + 1;
}

struct mirror_entry *mirror_put(struct mirror *mirror, const char *path) {
    if (2 * mirror_count(mirror) >= slot_count(mirror))
        double_slots(mirror);
    uint32_t *slot = slot_of(mirror, path);
    if (*slot == 0) {
        const struct mirror_entry entry = {.path_offset = (uint32_t)mirror->paths.size};
        buffer_add(&mirror->paths, path, strlen(path) + 1);
        buffer_add(&mirror->entries, &entry, sizeof entry);
        *slot = (uint32_t)mirror_count(mirror);
    }
    return mirror_at(mirror, *slot - 1);
}

void mirror_clear(struct mirror *mirror) {
    buffer_free(&mirror->entries);
    buffer_free(&mirror->slots);
    buffer_free(&mirror->paths);
    mirror->version = 0;
}

void mirror_settle(struct mirror *mirror, bool was_taken) {
    bool any = false;
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        struct mirror_entry *entry = mirror_at(mirror, i);
        if (!entry->promised)
            continue;
        if (was_taken)
            entry->kind = (uint8_t)(entry->promised - 1);
        else
            entry->fingerprint = (struct fingerprint){0};
        entry->promised = 0;
        any = true;
    }
    mirror->version += any && was_taken;
}

uint64_t mirror_stamp(const struct file_stamp *stamp, int64_t taken_ms) {
    /* Some file systems count in whole seconds, or even in twos. Others follow the kernel's tick.
     */
    int64_t tick_ms = stamp->ctime_ns % 1000000000 == 0 ? 2050 : 50;
    if (stamp->ctime_ns / 1000000 > taken_ms - tick_ms)
        return 0;
    const uint64_t fields[] = {stamp->kind,
                               stamp->mode,
                               stamp->size,
                               stamp->inode,
                               (uint64_t)stamp->mtime_ns,
                               (uint64_t)stamp->ctime_ns};
    return XXH3_64bits(fields, sizeof fields) | 1;
}

static uint64_t sum_of(const struct header *header, struct buffer *const *parts) {
    uint64_t sum = XXH3_64bits(header, offsetof(struct header, sum));
    for (size_t i = 0; i < PART_COUNT; i++)
        sum = XXH3_64bits_withSeed(parts[i]->data, parts[i]->size, sum);
    return sum;
}

static bool read_parts(int fd, const struct header *header, struct mirror *mirror) {
    struct buffer *const parts[] = {&mirror->entries, &mirror->slots, &mirror->paths};
    /* Growing by a few files then copies nothing. */
    enum { SPARE_BYTES = 16 * 1024 };
    struct file_stamp file;
    if (!os_stat_fd(fd, &file))
        return false;
    uint64_t offset = sizeof *header;
    for (size_t i = 0; i < PART_COUNT; offset += header->sizes[i++]) {
        size_t size = (size_t)header->sizes[i];
        size_t got = 0;
        if (header->sizes[i] > file.size)
            return false;
        os_block_populate(buffer_reserve(parts[i], size + SPARE_BYTES), size);
        if (!os_read_at(fd, parts[i]->data, size, offset, &got))
            return false;
        buffer_resize(parts[i], got);
    }
    return sum_of(header, parts) == header->sum;
}

bool mirror_load(const char *path, struct mirror *out, struct error *err) {
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    struct header header = {0};
    size_t got = 0;
    if (fd < 0 || !os_read_at(fd, &header, sizeof header, 0, &got) ||
        memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return true;
    if (header.format > MIRROR_FORMAT)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "%s was written by a newer guestroom; upgrade this one", path);
    if (!read_parts(fd, &header, out)) {
        mirror_clear(out);
        return true;
    }
    text_store(out->workspace, sizeof out->workspace, header.workspace);
    out->version = header.version;
    out->has_included = header.has_included;
    out->has_safe_moves = header.has_safe_moves;
    return true;
}

/* Entries of deleted files stay behind, until they are a quarter of all. */
static void compact(struct mirror *mirror) {
    size_t dead = 0;
    for (size_t i = 0; i < mirror_count(mirror); i++)
        dead += mirror_at(mirror, i)->kind == FILE_NONE;
    if (dead < LEAST_SLOTS + mirror_count(mirror) / 4)
        return;

    AUTO_MIRROR struct mirror old = *mirror;
    mirror->entries = mirror->slots = mirror->paths = (struct buffer){0};
    for (size_t i = 0; i < mirror_count(&old); i++) {
        struct mirror_entry kept = *mirror_at(&old, i);
        if (kept.kind == FILE_NONE)
            continue;
        struct mirror_entry *entry = mirror_put(mirror, mirror_path(&old, &kept));
        kept.path_offset = entry->path_offset;
        *entry = kept;
    }
}

bool mirror_save(const char *path, struct mirror *mirror, struct error *err) {
    compact(mirror);
    struct buffer *const parts[] = {&mirror->entries, &mirror->slots, &mirror->paths};
    struct header header = {.format = MIRROR_FORMAT,
                            .has_included = mirror->has_included,
                            .has_safe_moves = mirror->has_safe_moves,
                            .version = mirror->version,
                            .sizes = {parts[0]->size, parts[1]->size, parts[2]->size}};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    text_store(header.workspace, sizeof header.workspace, mirror->workspace);
    header.sum = sum_of(&header, parts);

    /* In place, which is several times faster than a new file; the sum tells a torn write. */
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    bool written = fd >= 0 && os_write(fd, &header, sizeof header);
    uint64_t size = sizeof header;
    for (size_t i = 0; i < PART_COUNT; size += parts[i++]->size)
        written = written && file_update_at(fd, parts[i]->data, parts[i]->size, size);
    return (written && os_truncate(fd, size)) || error_system(err, "cannot write %s", path);
}

char *mirror_label(const struct mirror *mirror) {
    return text_format("%s %" PRId64, mirror->workspace, mirror->version);
}

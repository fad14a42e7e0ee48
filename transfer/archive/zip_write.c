#include "transfer/archive/zip_write.h"

#include "base/memory.h"
#include "base/units.h"
#include "base/utf8.h"
#include "transfer/archive/deflater.h"
#include "transfer/archive/zip_format.h"
#include "transfer/binary.h"

#include <zlib.h>

enum { VERSION_PLAIN = 20, VERSION_64 = 45, TIME_FIELD_BYTES = 9 };

/* From here a number might not fit in four bytes once deflate has added to it. */
#define WIDE_FROM (3 * GB)

struct entry {
    const struct edit *edit;
    bool wide;
    uint64_t offset, packed_size;
    uLong crc;
    struct writer deflated;
};

static bool write_counted(void *context, const void *bytes, size_t size, struct error *err) {
    struct zip_writer *zip = context;
    zip->offset += size;
    return writer_write(zip->to, bytes, size, err);
}

static bool write_summed(void *context, const void *bytes, size_t size, struct error *err) {
    struct entry *entry = context;
    entry->crc = crc32_z(entry->crc, bytes, size);
    return writer_write(&entry->deflated, bytes, size, err);
}

/* In UTC, for the readers that do not know the exact time's field. Right from 1980 to 2099. */
static uint64_t dos_time(int64_t mtime_ns) {
    uint64_t seconds = (uint64_t)LARGER(mtime_ns / 1000000000, 315532800);
    uint64_t days = seconds / 86400 + 671; /* Since March 1968, just after a leap day. */
    uint64_t years = (4 * days + 3) / 1461;
    days -= years * 1461 / 4;
    uint64_t months = (5 * days + 2) / 153;
    uint64_t date = (years - 12 + (months >= 10)) << 9 | ((months + 2) % 12 + 1) << 5 |
                    (days - (153 * months + 2) / 5 + 1);
    return date << 16 | seconds / 3600 % 24 << 11 | seconds / 60 % 60 << 5 | seconds % 60 / 2;
}

/* What the local and the central record share, up to the length of the fields. */
static void add_description(struct buffer *out, const struct zip_writer *zip,
                            const struct entry *entry, uint64_t size, size_t wide_numbers) {
    const char *path = entry->edit->path;
    bool utf8 = utf8_is_valid(path, strlen(path));
    binary_add(out, entry->wide ? VERSION_64 : VERSION_PLAIN, 2);
    binary_add(out, ZIP_FLAG_DESCRIPTOR | (utf8 ? ZIP_FLAG_UTF8 : 0), 2);
    binary_add(out, ZIP_DEFLATE, 2);
    binary_add(out, dos_time(zip->mtime_ns), 4);
    binary_add(out, entry->crc, 4);
    binary_add(out, entry->wide ? UINT32_MAX : entry->packed_size, 4);
    binary_add(out, entry->wide ? UINT32_MAX : size, 4);
    binary_add(out, strlen(path), 2);
    binary_add(out, TIME_FIELD_BYTES + (entry->wide ? 4 + 8 * wide_numbers : 0), 2);
}

static void add_name_and_fields(struct buffer *out, const struct zip_writer *zip,
                                const struct entry *entry, const uint64_t *wide, size_t count) {
    buffer_add_text(out, entry->edit->path);
    binary_add(out, ZIP_FIELD_TIME, 2);
    binary_add(out, TIME_FIELD_BYTES - 4, 2);
    binary_add(out, 1, 1); /* Only the time of the last change follows. */
    binary_add(out, (uint64_t)zip->mtime_ns / 1000000000, 4);
    if (!entry->wide)
        return;
    binary_add(out, ZIP_FIELD_64, 2);
    binary_add(out, 8 * count, 2);
    for (size_t i = 0; i < count; i++)
        binary_add(out, wide[i], 8);
}

static bool write_local(struct zip_writer *zip, const struct entry *entry, struct error *err) {
    const uint64_t sizes_follow[2] = {0};
    AUTO_BUFFER struct buffer record = {0};
    buffer_add_text(&record, ZIP_LOCAL);
    add_description(&record, zip, entry, 0, COUNT_OF(sizes_follow));
    add_name_and_fields(&record, zip, entry, sizes_follow, COUNT_OF(sizes_follow));
    return write_counted(zip, record.data, record.size, err);
}

static bool write_descriptor(struct zip_writer *zip, const struct entry *entry, struct error *err) {
    AUTO_BUFFER struct buffer record = {0};
    buffer_add_text(&record, ZIP_DESCRIPTOR);
    binary_add(&record, entry->crc, 4);
    binary_add(&record, entry->packed_size, entry->wide ? 8 : 4);
    binary_add(&record, entry->edit->after.size, entry->wide ? 8 : 4);
    return write_counted(zip, record.data, record.size, err);
}

static void add_central(struct zip_writer *zip, const struct entry *entry) {
    const struct file_version *side = &entry->edit->after;
    const uint64_t wide[] = {side->size, entry->packed_size, entry->offset};
    uint64_t mode = side->kind == FILE_LINK ? ZIP_MODE_LINK | 0777
                    : side->executable      ? ZIP_MODE_REGULAR | 0755
                                            : ZIP_MODE_REGULAR | 0644;
    struct buffer *out = &zip->directory;
    buffer_add_text(out, ZIP_CENTRAL);
    binary_add(out, ZIP_SYSTEM_UNIX << 8 | VERSION_64, 2);
    add_description(out, zip, entry, side->size, COUNT_OF(wide));
    binary_add(out, 0, 8); /* No comment, the first disk, and no DOS attributes. */
    binary_add(out, mode, 2);
    binary_add(out, entry->wide ? UINT32_MAX : entry->offset, 4);
    add_name_and_fields(out, zip, entry, wide, COUNT_OF(wide));
    zip->count++;
}

bool zip_writer_add(struct zip_writer *zip, const struct edits *edits, const struct edit *edit,
                    struct error *err) {
    struct writer counted = {write_counted, zip};
    AUTO_DEFLATER struct deflater *deflater = deflater_new(DEFLATE_BARE, &counted);
    struct entry entry = {.edit = edit,
                          .wide = LARGER(edit->after.size, zip->offset) >= WIDE_FROM,
                          .offset = zip->offset,
                          .deflated = deflater_writer(deflater)};
    if (!write_local(zip, &entry, err))
        return false;
    uint64_t start = zip->offset;
    if (!edits_copy_side(edits, &edit->after, &(struct writer){write_summed, &entry}, err) ||
        !deflater_finish(deflater, err))
        return false;
    entry.packed_size = zip->offset - start;
    add_central(zip, &entry);
    return write_descriptor(zip, &entry, err);
}

static void add_wide_end(struct zip_writer *zip, uint64_t directory_size) {
    struct buffer *out = &zip->directory;
    buffer_add_text(out, ZIP_END64);
    binary_add(out, 44, 8); /* The size of the rest of this record. */
    binary_add(out, VERSION_64 << 16 | VERSION_64, 4);
    binary_add(out, 0, 8); /* On the first disk. */
    binary_add(out, zip->count, 8);
    binary_add(out, zip->count, 8);
    binary_add(out, directory_size, 8);
    binary_add(out, zip->offset, 8);

    buffer_add_text(out, ZIP_LOCATOR);
    binary_add(out, 0, 4);
    binary_add(out, zip->offset + directory_size, 8);
    binary_add(out, 1, 4); /* One disk in all. */
}

bool zip_writer_finish(struct zip_writer *zip, struct error *err) {
    struct buffer *out = &zip->directory;
    uint64_t directory_size = out->size;
    if (zip->count >= UINT16_MAX || zip->offset + directory_size >= UINT32_MAX)
        add_wide_end(zip, directory_size);
    buffer_add_text(out, ZIP_END);
    binary_add(out, 0, 4); /* On the first disk. */
    binary_add(out, SMALLER(zip->count, UINT16_MAX), 2);
    binary_add(out, SMALLER(zip->count, UINT16_MAX), 2);
    binary_add(out, SMALLER(directory_size, UINT32_MAX), 4);
    binary_add(out, SMALLER(zip->offset, UINT32_MAX), 4);
    binary_add(out, 0, 2); /* No comment. */
    return writer_write(zip->to, out->data, out->size, err);
}

void zip_writer_free(struct zip_writer *zip) {
    buffer_free(&zip->directory);
}

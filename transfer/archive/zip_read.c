#include "transfer/archive/zip_read.h"

#include "base/text.h"
#include "transfer/archive/decoder.h"
#include "transfer/archive/zip_directory.h"
#include "transfer/archive/zip_format.h"
#include "transfer/binary.h"
#include "transfer/tree/entry_path.h"

#include <zlib.h>

/* A member's bytes, held to what its record says. */
struct content {
    const struct zip_record *record;
    struct reader from;
    uint64_t size;
    uLong crc;
};

bool zip_is_marked(const char *head) {
    return memcmp(head, ZIP_LOCAL, 4) == 0 || memcmp(head, ZIP_END, 4) == 0 ||
           memcmp(head, ZIP_END64, 4) == 0 || memcmp(head, ZIP_DESCRIPTOR, 4) == 0;
}

static bool damaged(const struct zip_record *record, const char *how, struct error *err) {
    AUTO_FREE char *cause = text_format("\"%.300s\" %s", record->member.name, how);
    return members_corrupt(err, cause);
}

static bool read_content(void *context, void *bytes, size_t capacity, size_t *got,
                         struct error *err) {
    struct content *content = context;
    const struct zip_record *record = content->record;
    if (!reader_read(&content->from, bytes, capacity, got, err))
        return false;
    content->size += *got;
    content->crc = crc32_z(content->crc, bytes, *got);
    if (content->size > record->member.size || (*got == 0 && content->size < record->member.size))
        return damaged(record, "is not of the size that the zip states", err);
    return *got > 0 || content->crc == record->crc || damaged(record, "fails its CRC check", err);
}

/* NULL for bytes that are stored as they are. */
static bool choose_codec(const struct zip_record *record, const struct codec **out,
                         struct error *err) {
    unsigned method = record->method;
    if (record->encrypted)
        return error_set(err, ERROR_ARCHIVE_ENCRYPTED,
                         "\"%.300s\" in the zip is encrypted; make the zip without a password",
                         record->member.name);
    *out = method == ZIP_DEFLATE ? &codec_deflate
           : method == ZIP_BZIP2 ? &codec_bzip2
           : method == ZIP_ZSTD  ? &codec_zstd
           : method == ZIP_XZ    ? &codec_xz
                                 : NULL;
    return *out || method == ZIP_STORED ||
           error_set(err, ERROR_ARCHIVE_FORMAT,
                     "\"%.300s\" in the zip is compressed by method %u; use deflate, or send a tar",
                     record->member.name, method);
}

/* Members lie before the directory, at `end`. */
static bool locate(int fd, uint64_t end, const struct zip_record *record, struct slice *out,
                   struct error *err) {
    char header[30];
    size_t got = 0;
    if (record->header_offset > end ||
        !os_read_at(fd, header, sizeof header, record->header_offset, &got) ||
        got < sizeof header || memcmp(header, ZIP_LOCAL, 4) != 0)
        return damaged(record, "is not where the zip states", err);
    uint64_t name_and_fields = binary_number(header + 26, 2) + binary_number(header + 28, 2);
    *out = (struct slice){fd, record->header_offset + got + name_and_fields, record->packed_size};
    return (out->offset <= end && out->size <= end - out->offset) ||
           damaged(record, "is cut short", err);
}

static bool visit_record(const struct zip_record *record, struct slice packed,
                         const struct member_visitor *visitor, struct error *err) {
    const struct codec *codec = NULL;
    if (!choose_codec(record, &codec, err))
        return false;
    struct reader stored = slice_reader(&packed);
    AUTO_DECODER struct decoder *decoder =
        codec && packed.size > 0 ? decoder_new(codec, &stored) : NULL;
    struct content content = {.record = record, .from = decoder ? decoder_reader(decoder) : stored};
    struct member member = record->member;
    member.content = (struct reader){read_content, &content};
    if (!visitor->visit(visitor->context, &member, err))
        return false;
    /* The checks are made on meeting the end. */
    char beyond = 0;
    size_t got = 0;
    return reader_read(&member.content, &beyond, 1, &got, err);
}

bool zip_read(int fd, const struct member_visitor *visitor, struct error *err) {
    AUTO(zip_directory_free) struct zip_directory directory = {0};
    if (!zip_directory_find(fd, &directory, err))
        return false;
    uint64_t end = directory.records.offset;
    /* Members do not share bytes, which bounds the work by the zip's size. */
    uint64_t unclaimed = end;
    uint64_t count = 0;
    for (; directory.records.size > 0; count++) {
        struct zip_record record;
        struct slice packed = {0};
        if (!zip_directory_next(&directory, &record, err) ||
            !locate(fd, end, &record, &packed, err))
            return false;
        if (packed.size > unclaimed)
            return damaged(&record, "overlaps another member", err);
        unclaimed -= packed.size;
        /* Finder keeps its metadata there. */
        if (!entry_path_is_within(record.member.name, "__MACOSX") &&
            !visit_record(&record, packed, visitor, err))
            return false;
    }
    /* Old writers let a count of 16 bits wrap around. */
    return (uint16_t)count == (uint16_t)directory.count || directory.count == UINT16_MAX ||
           members_corrupt(err, "the zip's directory lacks some members");
}

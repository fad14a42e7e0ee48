#include "transfer/archive/zip_directory.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "transfer/archive/zip_format.h"
#include "transfer/binary.h"

#include <ctype.h>
#include <zlib.h>

enum { END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56, CENTRAL_BYTES = 46 };

/* Where a record's fields lie. */
enum {
    AT_SYSTEM = 5,
    AT_FLAGS = 8,
    AT_METHOD = 10,
    AT_DOS_TIME = 12,
    AT_CRC = 16,
    AT_PACKED_SIZE = 20,
    AT_SIZE = 24,
    AT_NAME_LENGTH = 28,
    AT_FIELDS_LENGTH = 30,
    AT_COMMENT_LENGTH = 32,
    AT_MODE = 40,
    AT_HEADER_OFFSET = 42,
};

static bool no_directory(struct error *err) {
    return members_corrupt(err, "the zip's directory is missing or cut short");
}

/* The end record is followed by a comment of any content. */
static const char *find_end(const struct buffer *tail) {
    for (size_t rest = END_BYTES; rest <= tail->size; rest++) {
        const char *end = tail->data + tail->size - rest;
        if (memcmp(end, ZIP_END, 4) == 0 && END_BYTES + binary_number(end + 20, 2) <= rest)
            return end;
    }
    return NULL;
}

bool zip_directory_find(int fd, struct zip_directory *directory, struct error *err) {
    struct file_stamp file;
    if (!os_stat_fd(fd, &file))
        return error_system(err, "cannot read the zip");
    uint64_t tail_size = SMALLER(file.size, LOCATOR_BYTES + END_BYTES + UINT16_MAX);
    AUTO_BUFFER struct buffer tail = {0};
    if (!slice_load((struct slice){fd, file.size - tail_size, tail_size}, &tail, err))
        return false;
    const char *end = find_end(&tail);
    if (!end)
        return no_directory(err);
    if (binary_number(end + 4, 2) % UINT16_MAX != 0)
        return error_set(err, ERROR_ARCHIVE_FORMAT, "the zip is split in parts; send it as one");
    directory->count = binary_number(end + 10, 2);
    struct slice records = {fd, binary_number(end + 16, 4), binary_number(end + 12, 4)};

    if (end - tail.data >= LOCATOR_BYTES && memcmp(end - LOCATOR_BYTES, ZIP_LOCATOR, 4) == 0) {
        char end64[END64_BYTES];
        size_t got = 0;
        if (!os_read_at(fd, end64, sizeof end64, binary_number(end - 12, 8), &got) ||
            got < sizeof end64 || memcmp(end64, ZIP_END64, 4) != 0)
            return no_directory(err);
        directory->count = binary_number(end64 + 32, 8);
        records = (struct slice){fd, binary_number(end64 + 48, 8), binary_number(end64 + 40, 8)};
    }
    directory->records = records;
    return (records.offset <= file.size && records.size <= file.size - records.offset) ||
           no_directory(err);
}

static size_t length_at(const char *record, size_t at) {
    return (size_t)binary_number(record + at, 2);
}

/* One of the extra fields that follow the name; empty if it is not there. */
static struct span find_field(const char *record, unsigned id) {
    const char *field = record + CENTRAL_BYTES + length_at(record, AT_NAME_LENGTH);
    for (size_t left = length_at(record, AT_FIELDS_LENGTH); left >= 4;) {
        size_t size = SMALLER(length_at(field, 2), left - 4);
        if (binary_number(field, 2) == id)
            return (struct span){field + 4, size};
        field += 4 + size;
        left -= 4 + size;
    }
    return (struct span){0};
}

/* A number that did not fit in four bytes is the next one in the zip64 field. */
static uint64_t wide_number(const char *record, size_t at, struct span *wide) {
    uint64_t number = binary_number(record + at, 4);
    if (number != UINT32_MAX || wide->size < 8)
        return number;
    *wide = (struct span){wide->data + 8, wide->size - 8};
    return binary_number(wide->data - 8, 8);
}

static void add_cp437(struct buffer *out, struct span name) {
    static const uint_least16_t upper_half[] =
        u"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
        u"└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00A0";
    _Static_assert(COUNT_OF(upper_half) == 128 + 1, "one character for each byte");
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        utf8_encode(out, byte < 128 ? byte : upper_half[byte - 128]);
    }
}

static void decode_name(const char *record, bool from_unix, struct buffer *out) {
    struct span name = {record + CENTRAL_BYTES, length_at(record, AT_NAME_LENGTH)};
    struct span unicode = find_field(record, ZIP_FIELD_NAME);
    if (unicode.size > 5 &&
        binary_number(unicode.data + 1, 4) == crc32_z(0, (const Bytef *)name.data, name.size))
        name = (struct span){unicode.data + 5, unicode.size - 5};

    buffer_resize(out, 0);
    if (from_unix || utf8_is_valid(name.data, name.size))
        buffer_add(out, name.data, name.size);
    else
        add_cp437(out, name);
    for (size_t i = 0; !from_unix && i < out->size; i++)
        if (out->data[i] == '\\')
            out->data[i] = '/';
}

/* A DOS time has no zone. It is read as UTC and kept out of the future, which would upset make. */
static int64_t mtime_seconds(const char *record) {
    struct span exact = find_field(record, ZIP_FIELD_TIME);
    if (exact.size >= 5 && (exact.data[0] & 1))
        return (int64_t)binary_number(exact.data + 1, 4);
    int64_t dos = (int64_t)binary_number(record + AT_DOS_TIME, 4);
    int64_t month = dos >> 21 & 15;
    int64_t years = 12 + (dos >> 25) - (month < 3); /* Since March 1968, just after a leap day. */
    int64_t days = years * 1461 / 4 + ((month + 9) % 12 * 153 + 2) / 5 + (dos >> 16 & 31) - 672;
    int64_t seconds = ((days * 24 + (dos >> 11 & 31)) * 60 + (dos >> 5 & 63)) * 60 + (dos & 31) * 2;
    return SMALLER(seconds, os_now_ms() / 1000);
}

static enum file_kind kind_of(const char *name, uint64_t mode) {
    if (text_ends_with(name, "/") || (mode & ZIP_MODE_TYPE) == ZIP_MODE_FOLDER)
        return FILE_FOLDER;
    /* Any other type has plain bytes: zip gives standard input the mode of its pipe. */
    return (mode & ZIP_MODE_TYPE) == ZIP_MODE_LINK ? FILE_LINK : FILE_REGULAR;
}

static bool parse(const char *record, struct buffer *name, struct zip_record *out,
                  struct error *err) {
    bool from_unix = record[AT_SYSTEM] == ZIP_SYSTEM_UNIX || record[AT_SYSTEM] == ZIP_SYSTEM_MACOS;
    decode_name(record, from_unix, name);
    const char *text = buffer_text(name);
    if (strlen(text) != name->size)
        return error_set(err, ERROR_UNSAFE_PATH, "the name \"%.300s\" goes on after a NUL", text);
    if (!from_unix && isalpha((unsigned char)text[0]) && text[1] == ':')
        return error_set(err, ERROR_UNSAFE_PATH,
                         "the path \"%.300s\" names a drive; name files from the project's folder "
                         "down",
                         text);

    uint64_t mode = from_unix ? binary_number(record + AT_MODE, 2) : 0;
    *out = (struct zip_record){.member = {.name = text,
                                          .kind = kind_of(text, mode),
                                          .executable = (mode & 0100) != 0,
                                          .mtime_ns = mtime_seconds(record) * 1000000000},
                               .encrypted = record[AT_FLAGS] & ZIP_FLAG_ENCRYPTED,
                               .method = (unsigned)binary_number(record + AT_METHOD, 2),
                               .crc = (uint32_t)binary_number(record + AT_CRC, 4)};
    struct span wide = find_field(record, ZIP_FIELD_64);
    out->member.size = wide_number(record, AT_SIZE, &wide);
    out->packed_size = wide_number(record, AT_PACKED_SIZE, &wide);
    out->header_offset = wide_number(record, AT_HEADER_OFFSET, &wide);
    return true;
}

static bool read_more(struct zip_directory *directory, size_t size, struct error *err) {
    struct reader records = slice_reader(&directory->records);
    struct buffer *record = &directory->record;
    size_t got = 0;
    if (!reader_fill(&records, buffer_reserve(record, size), size, &got, err))
        return false;
    buffer_resize(record, record->size + got);
    return got == size || no_directory(err);
}

bool zip_directory_next(struct zip_directory *directory, struct zip_record *out,
                        struct error *err) {
    buffer_resize(&directory->record, 0);
    if (!read_more(directory, CENTRAL_BYTES, err))
        return false;
    const char *fixed = directory->record.data;
    if (memcmp(fixed, ZIP_CENTRAL, 4) != 0)
        return no_directory(err);
    size_t rest = length_at(fixed, AT_NAME_LENGTH) + length_at(fixed, AT_FIELDS_LENGTH) +
                  length_at(fixed, AT_COMMENT_LENGTH);
    return read_more(directory, rest, err) &&
           parse(directory->record.data, &directory->name, out, err);
}

void zip_directory_free(struct zip_directory *directory) {
    buffer_free(&directory->record);
    buffer_free(&directory->name);
}

#include "transfer/archive/tar_write.h"

#include "base/memory.h"
#include "transfer/tree/fingerprint.h"

enum { BLOCK = 512 };

struct header {
    char name[100], mode[8], user[8], group[8], size[12], mtime[12], checksum[8];
    char type, target[100], magic[8], unused[247];
};
_Static_assert(sizeof(struct header) == BLOCK, "a header is one block");

static uint64_t padded(uint64_t size) {
    return (size + BLOCK - 1) / BLOCK * BLOCK;
}

/* In octal, or in GNU's base 256 where that does not fit. */
static void set_number(char *field, size_t width, uint64_t number) {
    bool octal = number >> (3 * (width - 1)) == 0;
    for (size_t i = width - octal; i-- > 0; number >>= octal ? 3 : 8)
        field[i] = (char)(octal ? '0' + (number & 7) : number & 0xFF);
    if (!octal)
        field[0] = (char)0x80;
}

static bool write_block(const struct writer *to, struct header *header, const char *name,
                        uint64_t size, struct error *err) {
    memcpy(header->name, name, SMALLER(strlen(name), sizeof header->name));
    memcpy(header->magic, "ustar  ", sizeof header->magic);
    set_number(header->user, sizeof header->user, 0);
    set_number(header->group, sizeof header->group, 0);
    set_number(header->size, sizeof header->size, size);
    memset(header->checksum, ' ', sizeof header->checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += ((const unsigned char *)header)[i];
    set_number(header->checksum, sizeof header->checksum - 1, sum);
    header->checksum[sizeof header->checksum - 2] = '\0';
    return writer_write(to, header, BLOCK, err);
}

/* A name too long for its field goes ahead, as a member of its own. */
static bool write_if_long(const struct writer *to, char type, const char *name, struct error *err) {
    struct header header = {.type = type, .mode = "0000644", .mtime = "00000000000"};
    size_t size = strlen(name) + 1;
    return size <= sizeof header.name ||
           (write_block(to, &header, "././@LongLink", size, err) &&
            writer_write(to, name, size, err) && tar_write_padding(to, size, size, err));
}

bool tar_write_header(const struct writer *to, const char *path, const struct file_stamp *stamp,
                      const char *target, struct error *err) {
    bool regular = stamp->kind == FILE_REGULAR;
    struct header header = {.type = (char)(regular ? '0' : target ? '2' : '5')};
    set_number(header.mode, sizeof header.mode,
               regular && !stamp_is_executable(stamp) ? 0644 : 0755);
    set_number(header.mtime, sizeof header.mtime,
               (uint64_t)LARGER(stamp->mtime_ns, 0) / 1000000000);
    if (target)
        memcpy(header.target, target, SMALLER(strlen(target), sizeof header.target));
    return (!target || write_if_long(to, 'K', target, err)) && write_if_long(to, 'L', path, err) &&
           write_block(to, &header, path, regular ? stamp->size : 0, err);
}

bool tar_write_padding(const struct writer *to, uint64_t written, uint64_t declared,
                       struct error *err) {
    static const char zeros[8 * BLOCK];
    uint64_t end = padded(declared);
    for (; written < end; written += sizeof zeros)
        if (!writer_write(to, zeros, (size_t)SMALLER(end - written, sizeof zeros), err))
            return false;
    return true;
}

bool tar_write_end(const struct writer *to, struct error *err) {
    return tar_write_padding(to, 0, 2 * BLOCK, err);
}

uint64_t tar_member_size(const char *path, const struct file_stamp *stamp) {
    size_t name = strlen(path) + 1;
    uint64_t long_name = name > sizeof((struct header){0}).name ? BLOCK + padded(name) : 0;
    uint64_t long_target = stamp->kind == FILE_LINK ? 2 * BLOCK : 0;
    return long_name + long_target + BLOCK + padded(stamp->size);
}

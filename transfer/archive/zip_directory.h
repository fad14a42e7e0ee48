/* transfer/archive/zip_directory.h: reads a zip's central directory, one record at a time.
 * libarchive gives two spellings of an accent one name, and does not tell which system made a
 * member, on which backslashes and CP437 depend: test_a_zip_keeps_both_spellings_of_an_accent and
 * test_the_system_that_made_a_zip_decides_what_its_names_mean. */
#pragma once

#include "transfer/archive/member.h"
#include "transfer/slice.h"

struct zip_directory {
    struct slice records;
    uint64_t count;
    struct buffer record;
    struct buffer name;
};

struct zip_record {
    /* All but its content. The name lasts until the next record is read. */
    struct member member;
    bool encrypted;
    unsigned method;
    uint32_t crc;
    uint64_t packed_size;
    uint64_t header_offset;
};

/* `directory` starts zeroed. */
MUST_CHECK bool zip_directory_find(int fd, struct zip_directory *directory, struct error *err);
/* Call it while `records` is not used up. */
MUST_CHECK bool zip_directory_next(struct zip_directory *directory, struct zip_record *out,
                                   struct error *err);
void zip_directory_free(struct zip_directory *directory);

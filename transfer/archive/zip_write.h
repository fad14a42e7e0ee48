/* transfer/archive/zip_write.h: streams files of some edits as a zip.
 * libarchive's writer takes the encoding of names from the locale, which a server must not set. */
#pragma once

#include "transfer/edits/edits.h"

/* Set `to` and `mtime_ns` to start. */
struct zip_writer {
    const struct writer *to;
    int64_t mtime_ns;
    uint64_t offset;
    uint64_t count;
    struct buffer directory;
};

/* The side after the edit. */
MUST_CHECK bool zip_writer_add(struct zip_writer *zip, const struct edits *edits,
                               const struct edit *edit, struct error *err);
MUST_CHECK bool zip_writer_finish(struct zip_writer *zip, struct error *err);
void zip_writer_free(struct zip_writer *zip);

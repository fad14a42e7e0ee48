/* transfer/archive/archive_writer.h: streams a tar or a zip, through libarchive. A name is any
 * bytes of any length. */
#pragma once

#include "base/os/file.h"
#include "transfer/batcher.h"

enum archive_type { WRITE_TAR, WRITE_TAR_GZ, WRITE_ZIP };

/* Set `type` and `to` to start. A zip without `to` goes nowhere, which tries its names out. */
struct archive_writer {
    enum archive_type type;
    const struct writer *to;
    struct batcher batcher;
    struct archive *archive;
    struct archive_entry *entry;
    /* Why `to` failed, which libarchive can't carry. */
    struct error failure;
};

#define AUTO_ARCHIVE_WRITER AUTO(archive_writer_free)

MUST_CHECK bool archive_writer_open(struct archive_writer *writer, struct error *err);
/* `target` is a link's, else NULL. A regular file's bytes go to archive_writer_content next; in a
 * tar, zeros make up for any that are missing. */
MUST_CHECK bool archive_writer_add(struct archive_writer *writer, const char *path,
                                   const struct file_stamp *stamp, const char *target,
                                   struct error *err);
struct writer archive_writer_content(struct archive_writer *writer);
MUST_CHECK bool archive_writer_finish(struct archive_writer *writer, struct error *err);
/* Writes nothing more, so an unfinished archive does not look whole. */
void archive_writer_free(struct archive_writer *writer);

/* transfer/tree/fingerprint.h: tells whether a file is as it was, by its stamp and then by its
 * bytes. The hash is XXH3-128: as fast as memory, and no defence against a forger. */
#pragma once

#include "base/os/file.h"
#include "base/stream.h"

struct fingerprint {
    uint8_t bytes[16];
};

struct fingerprint fingerprint_of(const void *bytes, size_t size);
/* Reads to the end, and passes the bytes on to `copy` unless that is NULL. */
MUST_CHECK bool fingerprint_stream(const struct reader *from, const struct writer *copy,
                                   struct fingerprint *out, struct error *err);
bool fingerprint_equal(struct fingerprint a, struct fingerprint b);

/* Kind, mode, size, inode, mtime and ctime. A write in the clock tick in which a stamp was taken
 * can leave it the same: that is the caller's to mind. */
bool stamp_equal(const struct file_stamp *a, const struct file_stamp *b);
bool stamp_is_executable(const struct file_stamp *stamp);

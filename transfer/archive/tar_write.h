/* transfer/archive/tar_write.h: the framing of a GNU tar, in which a name is any bytes of any
 * length. */
#pragma once

#include "base/os/file.h"
#include "base/stream.h"

/* A regular file's bytes come next, then tar_write_padding. `target` is a link's, else NULL. */
MUST_CHECK bool tar_write_header(const struct writer *to, const char *path,
                                 const struct file_stamp *stamp, const char *target,
                                 struct error *err);
/* Fills up from the `written` bytes of a file to the `declared` ones, and on to a whole block. */
MUST_CHECK bool tar_write_padding(const struct writer *to, uint64_t written, uint64_t declared,
                                  struct error *err);
MUST_CHECK bool tar_write_end(const struct writer *to, struct error *err);

/* What a member takes in all; for a link, at most. */
uint64_t tar_member_size(const char *path, const struct file_stamp *stamp);

/* transfer/archive/bundle.h: sends files of a tree as a tar, in zstd where that pays. */
#pragma once

#include "base/os/dir.h"
#include "transfer/archive/zstd_writer.h"
#include "transfer/tree/listing.h"

/* Sends the listed files, links and (empty) folders; sorted is fastest. Sets each one's stamp and
 * fingerprint to what was sent. The stamp is from before the read, so a later write shows in it.
 * A file that shrinks while it is read is sent again. One that is gone, or is no longer of
 * these kinds, is left out and gets FILE_NONE. One that can't be read is a failure, by name. */
MUST_CHECK bool bundle_write(const struct dir *top, struct listing *files, struct packing packing,
                             const struct writer *to, struct error *err);

/* Where files have no executable bit, a script is given one, or it would not run on the host. */
bool bundle_makes_executable(int fd);

/* What a file takes in the tar, in all; for a link, at most. */
uint64_t tar_member_size(const char *path, const struct file_stamp *stamp);

/* transfer/bundle.h: sends files of a tree as a tar. */
#pragma once

#include "base/os_dir.h"
#include "transfer/listing.h"

enum bundle_packing {
    BUNDLE_PLAIN,
    BUNDLE_ZSTD,
    /* zstd that works less hard, down to not at all, the faster the writer takes the bytes. */
    BUNDLE_ADAPTIVE,
    /* The same, but it starts from not at all: for a link that seems fast. */
    BUNDLE_ADAPTIVE_FROM_PLAIN,
};

/* Sends the listed files, links and (empty) folders; sorted is fastest. Sets each one's stamp and
 * fingerprint to what was sent. The stamp is from before the read, so a later write shows in it.
 * A file that shrinks while it is read is sent again. One that is gone, or is no longer of
 * these kinds, is left out and gets FILE_NONE. One that can't be read is a failure, by name. */
MUST_CHECK bool bundle_write(const struct dir *top, struct listing *files,
                             enum bundle_packing packing, const struct writer *to,
                             struct error *err);

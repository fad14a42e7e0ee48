/* transfer/edits/compact.h: edits in two compressed parts. The originals are the files as they
 * were before the run, which the peer has already. The compact edits are all the rest, with each
 * changed file as a difference, and nothing for one that was only moved, copied or deleted.
 * docs/formats.md lays them out. */
#pragma once

#include "transfer/edits/edits.h"

MUST_CHECK bool compact_write(const struct edits *edits, const struct writer *to,
                              struct error *err);
MUST_CHECK bool compact_write_originals(const struct edits *edits, const struct writer *to,
                                        struct error *err);

/* Whether the file holds compact edits, and not plain ones. */
bool compact_is_marked(int fd);

struct compact_sources {
    /* Open files. Without the originals, that is -1, and `find` is asked for each. */
    int compact;
    int originals;
    /* Gives what is likely that version, valid until the next call; false if there is nothing. */
    bool (*find)(void *context, const char *path, const struct file_version *version,
                 struct slice *out);
    void *context;
    /* Of the edits file. */
    uint64_t most_bytes;
};

/* Writes the edits file at `path`. Each file is checked against its hash, and one that fails, or
 * that `find` lacks, is ERROR_DELTA_MISMATCH. It is safe on anything that a host sends. */
MUST_CHECK bool compact_expand(const struct compact_sources *sources, const char *path,
                               struct error *err);

/* transfer/edits/edits_internal.h: what the reader and the writer of an edits file agree on.
 * docs/formats.md lays it out. */
#pragma once

#include "transfer/binary.h"
#include "transfer/edits/edits.h"

extern const struct binary_format edits_format;

enum {
    /* The mark, the two counts, and the offset of the table. */
    EDITS_HEAD_BYTES = BINARY_MARK_BYTES + 4 + 4 + 8,
    /* The type, the size, the offset and the hash. */
    EDITS_VERSION_BYTES = 1 + 8 + 8 + EDIT_HASH_BYTES,
    EDITS_LENGTH_BYTES = 2,
};

enum version_type { VERSION_NONE, VERSION_FILE, VERSION_EXECUTABLE, VERSION_LINK };

/* Frees the two lists and closes the file. */
void edits_clear(struct edits *edits);

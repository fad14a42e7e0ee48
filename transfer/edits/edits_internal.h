/* transfer/edits/edits_internal.h: what the reader and the writer of an edits file agree on.
 * docs/formats.md lays it out. */
#pragma once

#include "transfer/binary.h"
#include "transfer/edits/edits.h"

extern const struct binary_format edits_format;

enum {
    /* Of changes and of omissions. */
    EDITS_COUNTS_BYTES = 4 + 4,
    /* The mark, the counts, and the offset of the table. */
    EDITS_HEAD_BYTES = BINARY_MARK_BYTES + EDITS_COUNTS_BYTES + 8,
    EDITS_TABLE_MOST = 256 * 1024 * 1024,
    /* The type, the size, the offset and the hash. */
    EDITS_VERSION_BYTES = 1 + 8 + 8 + EDIT_HASH_BYTES,
    EDITS_LENGTH_BYTES = 2,
    /* A table is read and written in such pieces. Any text fits in one. */
    EDITS_BLOCK_BYTES = 64 * 1024,
};

enum version_type { VERSION_NONE, VERSION_FILE, VERSION_EXECUTABLE, VERSION_LINK };

void edits_add_counts(const struct edits *edits, struct buffer *out);
void edits_add_table(const struct edits *edits, struct buffer *out);
/* `counts` are the head's. No version may lie beyond `bytes_end`. Clear `edits` either way. */
MUST_CHECK bool edits_table_read(struct span bytes, const char counts[EDITS_COUNTS_BYTES],
                                 uint64_t bytes_end, struct edits *edits, struct error *err);
/* Finishes with the rows of `table`, which are sorted, in place of any that were added. */
struct edits_writer;
MUST_CHECK bool edits_writer_finish_with(struct edits_writer *writer, const struct edits *table,
                                         struct error *err);
/* Always false. */
bool edits_damaged(struct error *err);

/* Frees the two lists and closes the file. */
void edits_clear(struct edits *edits);

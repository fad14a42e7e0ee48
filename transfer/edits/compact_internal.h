/* transfer/edits/compact_internal.h: what the writer and the reader of compact edits agree on.
 * From the table alone, both work out how the bytes of each version travel. */
#pragma once

#include "transfer/edits/edits_internal.h"

extern const struct binary_format compact_format, originals_format;

enum carriage {
    /* It does not exist, or another version carries the same bytes. */
    CARRIED_NOT,
    CARRIED_AS_ORIGINAL,
    CARRIED_WHOLE,
    /* From the version before, at the same path. */
    CARRIED_AS_DIFFERENCE,
};

struct carried {
    struct edit *edit;
    struct file_version *version;
    /* The version, of all with these bytes, in whose place they travel. NULL if there are none. */
    const struct file_version *carrier;
    enum carriage carriage;
};

/* Twice as many as there are changes: every version before, and then every version after. */
struct carried *compact_plan(const struct edits *edits);

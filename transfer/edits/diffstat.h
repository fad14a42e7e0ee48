/* transfer/edits/diffstat.h: counts the files and lines that edits change, as git does. */
#pragma once

#include "transfer/edits/edits.h"

struct diffstat {
    uint64_t files;
    uint64_t added;
    uint64_t removed;
    /* Of the files, those whose lines are not counted: they are binary, or very large. */
    uint64_t binary;
};

/* Adds one edit to `sum`. */
MUST_CHECK bool diffstat_add(const struct edits *edits, const struct edit *edit,
                             struct diffstat *sum, struct error *err);
MUST_CHECK bool diffstat_total(const struct edits *edits, struct diffstat *out, struct error *err);

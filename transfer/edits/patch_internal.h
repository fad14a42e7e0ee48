/* transfer/edits/patch_internal.h: the two forms in which a git patch carries a file's change. */
#pragma once

#include "transfer/edits/edits.h"

/* The hunks, from "@@" on. Memory grows with the number of lines. */
MUST_CHECK bool patch_write_hunks(const struct buffer *before, const struct buffer *after,
                                  const struct writer *to, struct error *err);

/* Whether so many of the lines that both have follow another line now that the time of a search for
 * the shortest diff would grow faster than the file. */
bool patch_is_shuffled(const struct buffer *before, const struct buffer *after);

/* One "literal" block of a binary patch: all of a version's bytes, streamed. */
MUST_CHECK bool patch_write_literal(const struct edits *edits, const struct file_version *version,
                                    const struct writer *to, struct error *err);

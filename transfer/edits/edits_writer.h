/* transfer/edits/edits_writer.h: makes an edits file. */
#pragma once

#include "base/file.h"
#include "transfer/edits/edits.h"

struct edits_writer;

#define AUTO_EDITS_WRITER AUTO(edits_writer_release)

/* The file appears at `path`, in one step, only when it is finished. */
MUST_CHECK bool edits_writer_open(const char *path, struct edits_writer **out, struct error *err);
/* Removes the draft of a file that was not finished. Accepts a pointer to NULL. */
void edits_writer_release(struct edits_writer **owner);

/* Stores bytes, read to their end, and sets the size, hash and offset of `version`. Its kind and
 * `executable` are the caller's to set. */
MUST_CHECK bool edits_writer_store(struct edits_writer *writer, const struct reader *bytes,
                                   struct file_version *version, struct error *err);

/* For reading back what was stored. */
MUST_CHECK bool edits_writer_slice(struct edits_writer *writer, const struct file_version *version,
                                   struct slice *out, struct error *err);

/* In any order, each path once. A version that does not exist is zeroed. Both copy their arguments.
 */
void edits_writer_add(struct edits_writer *writer, const char *path,
                      const struct file_version *before, const struct file_version *after);
/* Makes room for so many more changes at once, since a list that grows leaves holes in the heap. */
void edits_writer_reserve(struct edits_writer *writer, size_t count);
void edits_writer_omit(struct edits_writer *writer, const char *path, const char *reason);

MUST_CHECK bool edits_writer_finish(struct edits_writer *writer, struct error *err);

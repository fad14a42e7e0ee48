/* client/file_version.h: one version of a file, whether it lies in an edits file or in the project.
 */
#pragma once

#include "transfer/edits/edits_writer.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/fingerprint.h"

/* Kind and bytes, but not the executable bit. */
bool side_equal(const struct edit_side *a, const struct edit_side *b);

/* These fail on bytes that do not match their hash. */
MUST_CHECK bool side_load(const struct edits *edits, const struct edit_side *side,
                          struct buffer *out, struct error *err);
MUST_CHECK bool side_copy(const struct edits *edits, const struct edit_side *side,
                          struct edits_writer *to, struct edit_side *out, struct error *err);

MUST_CHECK bool side_fingerprint(const struct edits *edits, const struct edit_side *side,
                                 struct fingerprint *out, struct error *err);

/* Whether the project has this version at `path`. */
bool side_is_in_project(const struct edits *edits, const struct edit_side *side,
                        struct cursor *project, const char *path);
/* Stores the project's file or link, of which `stamp` was just taken. */
MUST_CHECK bool side_store_from(const struct dir *parent, const char *name,
                                const struct file_stamp *stamp, struct edits_writer *to,
                                struct edit_side *out, struct error *err);
/* The fingerprint of a file or link; false if it can't be read. */
bool fingerprint_at(const struct dir *parent, const char *name, enum file_kind kind,
                    struct fingerprint *out);

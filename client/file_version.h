/* client/file_version.h: one version of a file, whether it lies in an edits file or in the project.
 */
#pragma once

#include "transfer/edits/edits_writer.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/fingerprint.h"

/* Kind and bytes, but not the executable bit. */
bool file_version_equal(const struct file_version *a, const struct file_version *b);

/* These fail on bytes that do not match their hash. */
MUST_CHECK bool file_version_load(const struct edits *edits, const struct file_version *version,
                                  struct buffer *out, struct error *err);
MUST_CHECK bool file_version_copy(const struct edits *edits, const struct file_version *version,
                                  struct edits_writer *to, struct file_version *out,
                                  struct error *err);

MUST_CHECK bool file_version_fingerprint(const struct edits *edits,
                                         const struct file_version *version,
                                         struct fingerprint *out, struct error *err);

/* Whether the project has this version at `path`. */
bool file_version_is_in_project(const struct edits *edits, const struct file_version *version,
                                struct cursor *project, const char *path);
/* Stores the project's file or link, of which `stamp` was just taken. */
MUST_CHECK bool file_version_store_from(const struct dir *parent, const char *name,
                                        const struct file_stamp *stamp, struct edits_writer *to,
                                        struct file_version *out, struct error *err);
/* The fingerprint of a file or link; false if it can't be read. */
bool fingerprint_at(const struct dir *parent, const char *name, enum file_kind kind,
                    struct fingerprint *out);

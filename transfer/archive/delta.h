/* transfer/archive/delta.h: the head of a delta, which lists the paths to delete. An archive
 * follows it. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

/* Follow it with bundle_write on the same writer, even with no files. */
MUST_CHECK bool delta_write_head(const struct string_list *deletions, const struct writer *to,
                                 struct error *err);

/* Calls `remove` with each path, which has passed entry_path_check. Reads nothing past the head. */
typedef bool delta_remover(void *context, const char *path, struct error *err);
MUST_CHECK bool delta_read_head(const struct reader *from, delta_remover *remove, void *context,
                                struct error *err);

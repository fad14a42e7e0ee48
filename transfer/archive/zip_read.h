/* transfer/archive/zip_read.h: the members of a zip file.
 * libarchive's reader holds the whole directory in memory before any limit can apply, and changes
 * names by the locale. This one holds one record, and a name keeps its bytes. */
#pragma once

#include "transfer/archive/member.h"

/* By the first four bytes. */
bool zip_is_marked(const char *head);
MUST_CHECK bool zip_read(int fd, const struct member_visitor *visitor, struct error *err);

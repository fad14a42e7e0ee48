/* transfer/archive/tar_read.h: the members of a plain tar of any dialect, through libarchive. */
#pragma once

#include "transfer/archive/member.h"

/* Whether a first block of 512 bytes says "ustar". Very old tars and empty ones do not. */
bool tar_is_marked(const char *block);
MUST_CHECK bool tar_read(const struct reader *from, const struct member_visitor *visitor,
                         struct error *err);

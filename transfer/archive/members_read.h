/* transfer/archive/members_read.h: the members of an archive of any format that is taken. */
#pragma once

#include "transfer/archive/member.h"

/* Tells the format by content, and reads to the end, so that every checksum is checked. A zip,
 * whose index comes last, waits in a nameless file in `spool_folder`. */
MUST_CHECK bool members_read(const struct reader *from, const char *spool_folder,
                             const struct member_visitor *visitor, struct error *err);

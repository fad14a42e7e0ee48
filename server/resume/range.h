/* server/resume/range.h: answers with a file, or with the range of it that the request asks for. */
#pragma once

#include "server/http/request.h"

/* "bytes=FIRST-LAST", or "bytes=FIRST-" for which `last` is the greatest number. RFC 9110 lets a
 * server ignore the other forms. Accepts NULL. */
MUST_CHECK bool range_parse(const char *text, uint64_t *first, uint64_t *last);

/* Takes the descriptor. `version` goes into the ETag: it must differ whenever the bytes do, or be
 * NULL to have them hashed. `has_end` is optional, and says whether the answer reaches the file's
 * end. */
MUST_CHECK bool reply_range(struct request *request, int fd, const char *version, bool *has_end,
                            struct error *err);

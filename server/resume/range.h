/* server/resume/range.h: answers with a file, or with the range of it that the request asks for. */
#pragma once

#include "server/http/request.h"

/* Takes the descriptor. `version` goes into the ETag: it must differ whenever the bytes do, or be
 * NULL to have them hashed. `has_end` is optional, and says whether the answer reaches the file's
 * end. */
MUST_CHECK bool reply_range(struct request *request, int fd, const char *version, bool *has_end,
                            struct error *err);

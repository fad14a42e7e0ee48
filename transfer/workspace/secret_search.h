/* transfer/workspace/secret_search.h: looks for the host's secrets, as they are written, in what a
 * peer would get. It guards against an agent that saves its environment, not one that encodes it.
 * The list may be NULL, and an empty string in it is no secret. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

bool secrets_in(const struct string_list *secrets, const char *bytes, size_t size);
MUST_CHECK bool secrets_in_stream(const struct string_list *secrets, const struct reader *from,
                                  bool *found, struct error *err);
/* A copy with stars in place of each secret. */
char *secrets_hide(const struct string_list *secrets, const char *text);

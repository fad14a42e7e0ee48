/* auth/key_text.h: finds an API key in a file or a paste, however it was saved. */
#pragma once

#include "base/buffer.h"

/* Takes the key alone or as an assignment (`export NAME="…"`), in any encoding that
 * utf8_normalize_file knows. Of several assignments it takes that of `variable`, which may be NULL.
 * An error calls the text `source`, and never quotes it. */
MUST_CHECK bool key_text_parse(const char *bytes, size_t size, const char *variable,
                               const char *source, char **out, struct error *err);

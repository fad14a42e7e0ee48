/* base/encoding.h: bytes as hex and base64. */
#pragma once

#include "base/buffer.h"

char *hex_encode(const void *bytes, size_t size);
char *base64_encode(const void *bytes, size_t size);
/* The URL alphabet, with no padding. */
char *base64url_encode(const void *bytes, size_t size);
/* Takes either alphabet, padded or not. */
MUST_CHECK bool base64_decode(const char *text, struct buffer *out);

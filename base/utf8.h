/* base/utf8.h: turns bytes of unknown origin into text that is safe to pass on. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Reads one character and returns its length, or 0 if the bytes there are not UTF-8. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *out);
void utf8_encode(struct buffer *out, uint32_t character);
bool utf8_is_valid(const char *bytes, size_t size);
/* Valid, and without a NUL. */
bool utf8_is_text(const char *bytes, size_t size);

/* The size less an unfinished last character, for text that arrives in pieces. */
size_t utf8_whole_size(const char *bytes, size_t size);
/* Adds the bytes with U+FFFD in place of each NUL and each byte that is not UTF-8. */
void utf8_add_repaired(struct buffer *out, const char *bytes, size_t size);

enum utf8_layout { UTF8_ONE_LINE, UTF8_MANY_LINES };
/* For a terminal: control characters, direction overrides and bad bytes become visible escapes. */
char *utf8_printable(const char *text, enum utf8_layout layout);

/* Undoes what editors do to a text file: drops a byte order mark, decodes UTF-16, turns CRLF into
 * LF. Every file that a person types is read through this. */
void utf8_normalize_file(struct buffer *text);

/* policy/key_headers.h: the headers in which the vendors' SDKs send an API key. */
#pragma once

/* In lower case, and ending with NULL. */
extern const char *const key_headers[];

/* The key within the value of the header `name`, or NULL if it holds none. */
const char *key_header_read(const char *name, const char *value);

/* base/random.h: names that can't be guessed. */
#pragma once

#include <stddef.h>

/* Twice as many hex digits as `size`. */
char *random_hex(size_t size);

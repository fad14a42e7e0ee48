/* gateway/patterns.h: the gateway's allowlists, as arrays of names that end with NULL. */
#pragma once

#include <stdbool.h>

/* Ignores case. A pattern that ends in '*' takes every name that starts like it. */
bool patterns_match(const char *const *patterns, const char *name);

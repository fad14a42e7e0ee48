/* base/spelling.h: guesses which name was meant. */
#pragma once

#include "base/string_list.h"

/* The known name that `typed` starts, or is a slip or two away from; else NULL. */
const char *spelling_nearest(const char *typed, const struct string_list *known);

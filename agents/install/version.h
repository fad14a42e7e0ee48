/* agents/install/version.h: reads what a CLI prints for --version. */
#pragma once

#include <stdbool.h>

/* Compares the first version of three numbers in each text. False if either has none. */
bool version_is_at_least(const char *printed, const char *least);

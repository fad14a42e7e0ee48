/* sandbox/helper_file.h: puts the helper, which is built into the program, where it can be run. */
#pragma once

#include "base/error.h"

/* *out is its resolved path, below the state folder's sandbox/. It is written only if missing. */
MUST_CHECK bool helper_file_place(const char *state, char **out, struct error *err);

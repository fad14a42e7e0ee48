/* sandbox/probe/canary.h: tries a back end for real. A harmless program in the jail goes for a file
 * and a port that were set up outside it, and the jail passes only if it gets neither. */
#pragma once

#include "sandbox/backend_internal.h"

/* Fails with what the jail complained of, or with what it let through. */
MUST_CHECK bool canary_try(const struct jail_backend *backend, const char *state, bool without_proc,
                           bool overlaid, struct error *err);

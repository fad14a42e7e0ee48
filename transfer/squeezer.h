/* transfer/squeezer.h: compresses a stream with zstd, as hard as pays on the link behind it. */
#pragma once

#include "base/stream.h"

enum squeeze { SQUEEZE_ALWAYS, SQUEEZE_UNTIL_FAST, SQUEEZE_ONCE_SLOW };

struct squeezer;

#define AUTO_SQUEEZER AUTO(squeezer_release)

/* Borrows `to`. */
struct squeezer *squeezer_new(enum squeeze when, const struct writer *to);
void squeezer_release(struct squeezer **owner);

struct writer squeezer_writer(struct squeezer *squeezer);
MUST_CHECK bool squeezer_finish(struct squeezer *squeezer, struct error *err);

/* base/units.h: amounts as people type and read them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define KB INT64_C(1024)
#define MB (1024 * KB)
#define GB (1024 * MB)

enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_SECONDS };

/* Takes "250,000", "2M", "1.5 GB", "10m", "1h30m"; "none" and "unlimited" are 0. */
MUST_CHECK bool amount_parse(const char *text, enum unit unit, int64_t *out, struct error *err);

struct amount_text {
    char text[32];
};
/* "250,000", "1.5 GB", "10 min". Use as amount_show(size, UNIT_BYTES).text. */
struct amount_text amount_show(int64_t amount, enum unit unit);

/* Takes on, off, yes, no, true, false, 1 and 0. */
MUST_CHECK bool switch_parse(const char *text, bool *out, struct error *err);

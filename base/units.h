/* base/units.h: amounts as people type and read them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define KB INT64_C(1024)
#define MB (1024 * KB)
#define GB (1024 * MB)

/* Money is counted in nanodollars, so that a token has a whole price. */
#define DOLLAR INT64_C(1000000000)

enum unit { UNIT_COUNT, UNIT_DOLLARS, UNIT_BYTES, UNIT_SECONDS };

/* Takes "250,000", "2M", "1.5 GB", "10m", "1h30m", "$20", "20 USD", "1,50"; "none" and "unlimited"
 * are 0. */
MUST_CHECK bool amount_parse(const char *text, enum unit unit, int64_t *out, struct error *err);
/* Dollars as a price: there is no "none", and "1.875" is no thousand. */
MUST_CHECK bool rate_parse(const char *text, int64_t *out, struct error *err);

struct amount_text {
    char text[32];
};
/* "250,000", "1.5 GB", "10 min", "$0.0042". Use as amount_show(size, UNIT_BYTES).text. */
struct amount_text amount_show(int64_t amount, enum unit unit);
/* Dollars as a plain number with every digit: "0.000004215". */
struct amount_text dollars_show_exactly(int64_t nanodollars);

/* Takes on, off, yes, no, true, false, 1 and 0. */
MUST_CHECK bool switch_parse(const char *text, bool *out, struct error *err);

/* policy/calendar.h: the UTC days and months that quotas run by, and times as people type them.
 * A day is counted from 1970-01-01. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define DAY_MS INT64_C(86400000)

struct day_text {
    char text[40];
};
/* "2026-01-31" */
struct day_text day_show(int64_t day);
int64_t day_starting_month(int64_t day);
int64_t day_starting_next_month(int64_t day);

/* Takes "7d", "6mo", "2027-01-31" for the end of that day, "2027-01-31 18:00", or "never", which is
 * 0. A time with no zone is local. One that has passed is refused. */
MUST_CHECK bool expiry_parse(const char *text, int64_t now_ms, int64_t *out_ms, struct error *err);
/* Takes "30d", "2026-11-01", "today", "month" or "all", and gives the number of days from the one
 * on which that began to today, both included. */
MUST_CHECK bool since_parse(const char *text, int64_t now_ms, int *out_days, struct error *err);

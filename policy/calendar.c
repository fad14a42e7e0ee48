#include "policy/calendar.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"
#include "base/units.h"

#include <time.h>

enum { MOST_YEARS = 100, MOST_LIKELY_MONTHS = 24 };

struct date {
    int year, month, day;
};

/* Years are counted from March, so that a leap day comes last. */
static int64_t day_of(struct date date) {
    int64_t year = date.year - (date.month <= 2);
    int64_t month = (date.month + 9) % 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day -
           719469;
}

/* Month 13 is the next January. */
static int64_t month_start(int year, int month) {
    return day_of((struct date){year + (month - 1) / 12, (month - 1) % 12 + 1, 1});
}

static struct date date_of(int64_t day) {
    struct date date = {.year = 1970 + (int)(day / 366), .month = 1};
    while (month_start(date.year + 1, 1) <= day)
        date.year++;
    while (month_start(date.year, date.month + 1) <= day)
        date.month++;
    date.day = (int)(day - month_start(date.year, date.month)) + 1;
    return date;
}

struct day_text day_show(int64_t day) {
    struct date date = date_of(day);
    struct day_text shown;
    snprintf(shown.text, sizeof shown.text, "%04d-%02d-%02d", date.year, date.month, date.day);
    return shown;
}

int64_t day_starting_month(int64_t day) {
    return day - date_of(day).day + 1;
}

int64_t day_starting_next_month(int64_t day) {
    struct date date = date_of(day);
    return month_start(date.year, date.month + 1);
}

static bool skip_one_of(const char **cursor, const char *marks) {
    bool found = **cursor && strchr(marks, **cursor);
    *cursor += found;
    return found;
}

static bool read_field(const char **cursor, size_t most_digits, int least, int most, int *out) {
    size_t length = SMALLER(strspn(*cursor, "0123456789"), most_digits);
    *out = 0;
    for (size_t i = 0; i < length; i++)
        *out = *out * 10 + *(*cursor)++ - '0';
    return length > 0 && *out >= least && *out <= most;
}

/* Only with the year first: 01/02/2027 is in January or in February, by who wrote it. */
static bool read_date(const char **cursor, struct date *out) {
    return read_field(cursor, 4, 1970, 2999, &out->year) && skip_one_of(cursor, "-/") &&
           read_field(cursor, 2, 1, 12, &out->month) && skip_one_of(cursor, "-/") &&
           read_field(cursor, 2, 1, 31, &out->day) && date_of(day_of(*out)).day == out->day;
}

static bool read_clock(const char **cursor, struct tm *out) {
    if (!read_field(cursor, 2, 0, 23, &out->tm_hour) || !skip_one_of(cursor, ":") ||
        !read_field(cursor, 2, 0, 59, &out->tm_min) ||
        (skip_one_of(cursor, ":") && !read_field(cursor, 2, 0, 59, &out->tm_sec)))
        return false;
    if (skip_one_of(cursor, "."))
        *cursor += strspn(*cursor, "0123456789");
    *cursor += strspn(*cursor, " ");
    return true;
}

static bool read_zone(const char *cursor, int *minutes_east) {
    int sign = *cursor == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (text_equal(cursor, "z") || text_equal(cursor, "utc"))
        return true;
    if (!skip_one_of(&cursor, "+-") || !read_field(&cursor, 2, 0, 14, &hours))
        return false;
    skip_one_of(&cursor, ":");
    if (*cursor && !read_field(&cursor, 2, 0, 59, &minutes))
        return false;
    *minutes_east = sign * (hours * 60 + minutes);
    return *cursor == '\0';
}

static bool read_moment(const char *cursor, int64_t *out_ms) {
    struct date date;
    if (!read_date(&cursor, &date))
        return false;
    struct tm time = {
        .tm_year = date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day, .tm_isdst = -1};
    int east = 0;
    if (*cursor == '\0')
        time.tm_mday++;
    else if (!skip_one_of(&cursor, " t") || !read_clock(&cursor, &time) ||
             (*cursor && !read_zone(cursor, &east)))
        return false;
    int64_t seconds = (time.tm_hour * 60 + time.tm_min - east) * 60 + time.tm_sec;
    *out_ms = *cursor ? day_of(date) * DAY_MS + seconds * 1000 : (int64_t)mktime(&time) * 1000;
    return true;
}

/* The 31st, a month on, is the last day of a shorter month. */
static int64_t add_months(int64_t ms, int months) {
    struct date date = date_of(ms / DAY_MS);
    int month = LARGER(date.year * 12 + date.month - 1 + months, 1970 * 12);
    int64_t day = SMALLER(month_start(month / 12, month % 12 + 1) + date.day,
                          month_start(month / 12, month % 12 + 2));
    return (day - 1) * DAY_MS + ms % DAY_MS;
}

static bool is_word(const char *word, const char *spellings) {
    AUTO_STRINGS struct string_list list = {0};
    string_list_split(&list, spellings, " ");
    return string_list_has(&list, word + strspn(word, " "));
}

/* Gives the time that far from now, in the `direction` of 1 or -1. A bare number is no duration:
 * whoever types 30 may mean days. */
static bool read_duration(const char *typed, int64_t now_ms, int direction, int64_t *out_ms) {
    const char *unit = typed;
    int count = 0;
    bool has_count = read_field(&unit, 2, 1, MOST_YEARS, &count);
    int months = is_word(unit, "mo month months") ? 1 : is_word(unit, "y yr year years") ? 12 : 0;
    if (has_count && months) {
        *out_ms = add_months(now_ms, direction * count * months);
        return true;
    }
    int64_t seconds = 0;
    struct error ignored;
    if (!strpbrk(typed, "smhdw") || !amount_parse(typed, UNIT_SECONDS, &seconds, &ignored))
        return false;
    *out_ms = now_ms + direction * seconds * 1000;
    return seconds > 0 && seconds * 1000 / DAY_MS / 366 < MOST_YEARS;
}

static bool check_is_not_months(const char *typed, struct error *err) {
    int count = 0;
    return !read_field(&typed, 2, 1, MOST_LIKELY_MONTHS, &count) || !is_word(typed, "m") ||
           error_set(err, ERROR_USAGE, "is %dm minutes or months? Write %dmin or %dmo", count,
                     count, count);
}

bool expiry_parse(const char *text, int64_t now_ms, int64_t *out_ms, struct error *err) {
    AUTO_FREE char *typed = text_lower(text_trim(text_copy(text)));
    int64_t found = 0;
    if (text_equal(typed, "never") || text_equal(typed, "none")) {
        *out_ms = 0;
        return true;
    }
    const char *duration = typed + (text_starts_with(typed, "in ") ? 3 : *typed == '+');
    /* In every other time limit, a small m means minutes. */
    if (strchr(text, 'M') && !check_is_not_months(duration, err))
        return false;
    if (!read_duration(duration, now_ms, 1, &found) && !read_moment(typed, &found))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not a time; give a duration such as 12h, 30d or 6mo, a date as "
                         "YYYY-MM-DD, or `never`",
                         text);
    if (found <= now_ms)
        return error_set(err, ERROR_USAGE, "%s has passed; to end access now, revoke the peer",
                         text);
    *out_ms = found;
    return true;
}

bool since_parse(const char *text, int64_t now_ms, int *out_days, struct error *err) {
    AUTO_FREE char *typed = text_lower(text_trim(text_copy(text)));
    const char *cursor = typed;
    int64_t today = now_ms / DAY_MS;
    int64_t first = 0;
    int64_t start_ms = 0;
    struct date date;
    if (text_ends_with(typed, " ago"))
        typed[strlen(typed) - strlen(" ago")] = '\0';
    if (!check_is_not_months(typed, err))
        return false;
    if (text_equal(typed, "today"))
        first = today;
    else if (text_equal(typed, "yesterday"))
        first = today - 1;
    else if (text_equal(typed, "month") || text_equal(typed, "this month"))
        first = day_starting_month(today);
    else if (read_date(&cursor, &date) && *cursor == '\0')
        first = day_of(date);
    /* Usage is kept by the day, so whoever types 36m means months. */
    else if (read_duration(typed, now_ms, -1, &start_ms) && now_ms - start_ms >= DAY_MS / 24)
        first = LARGER(start_ms, 0) / DAY_MS;
    else if (!text_equal(typed, "all"))
        return error_set(
            err, ERROR_USAGE,
            "\"%s\" is not a period; give a duration such as 30d or 3mo, a date as YYYY-MM-DD, "
            "`today`, `month` or `all`",
            text);
    if (first > today)
        return error_set(err, ERROR_USAGE, "%s has not begun yet, in UTC", text);
    *out_days = (int)(today - first + 1);
    return true;
}

#include "base/units.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"

#include <inttypes.h>

/* Beyond any real amount, and far enough from overflow to add and to turn into milliseconds. */
#define LARGEST 1e15
enum { MOST_DOLLARS = 1000000 };

static const struct {
    enum unit unit;
    int64_t factor;
    const char *spellings;
} suffixes[] = {
    {UNIT_COUNT, 1000, "k thousand"},
    {UNIT_COUNT, 1000000, "m million"},
    {UNIT_BYTES, 1, "b byte bytes"},
    {UNIT_BYTES, KB, "k kb kib"},
    {UNIT_BYTES, MB, "m mb mib"},
    {UNIT_BYTES, GB, "g gb gib"},
    {UNIT_BYTES, 1024 * GB, "t tb tib"},
    {UNIT_SECONDS, 1, "s sec secs second seconds"},
    {UNIT_SECONDS, 60, "m min mins minute minutes"},
    {UNIT_SECONDS, 3600, "h hr hrs hour hours"},
    {UNIT_SECONDS, 86400, "d day days"},
    {UNIT_SECONDS, 604800, "w week weeks"},
};

static const char *const examples[] = {
    [UNIT_COUNT] = "a whole number such as 500, 250,000 or 2M",
    [UNIT_BYTES] = "a size such as 500MB or 1.5GB",
    [UNIT_SECONDS] = "a duration such as 90s, 10m or 1h30m",
    [UNIT_DOLLARS] = "an amount of US dollars, up to a million, such as 20 or 1.50",
};

static bool is_one_of(const char *word, const char *spellings) {
    AUTO_STRINGS struct string_list list = {0};
    string_list_split(&list, spellings, " ");
    return string_list_has(&list, word);
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

/* A comma only ever parts thousands: "1,5" could mean two things and is no number. */
static bool read_number(const char **cursor, double *out) {
    const char *at = *cursor;
    if (count_digits(at) == 0)
        return false;
    double value = 0;
    double divisor = 1;
    for (; count_digits(at) > 0 || (*at && strchr(",_ ", *at) && count_digits(at + 1) == 3); at++)
        if (count_digits(at) > 0)
            value = value * 10 + (*at - '0');
    if (*at == '.' && count_digits(at + 1) > 0)
        for (at++; count_digits(at) > 0; at++) {
            value = value * 10 + (*at - '0');
            divisor *= 10;
        }
    *cursor = at + strspn(at, " ");
    *out = value / divisor;
    return true;
}

/* Returns the factor, or 0 for an unknown word. */
static int64_t read_suffix(const char **cursor, enum unit unit) {
    size_t length = strspn(*cursor, "abcdefghijklmnopqrstuvwxyz");
    AUTO_FREE char *word = text_copy_part(*cursor, length);
    *cursor += length + strspn(*cursor + length, " ");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i].unit == unit && is_one_of(word, suffixes[i].spellings))
            return suffixes[i].factor;
    return 0;
}

static bool read_amount(const char *cursor, enum unit unit, double *out) {
    double number = 0;
    if (!read_number(&cursor, &number))
        return false;
    if (*cursor == '\0') {
        *out = number;
        return true;
    }
    for (*out = 0;;) {
        int64_t factor = read_suffix(&cursor, unit);
        *out += number * (double)factor;
        if (factor == 0 || *cursor == '\0')
            return factor != 0;
        if (unit != UNIT_SECONDS || !read_number(&cursor, &number))
            return false;
    }
}

/* Without the currency, and with a plain space for each of the others that part thousands. */
static char *bare_dollars(const char *text) {
    static const char *const spaces[] = {"\u00a0", "\u202f", "\u2009", "\u2019", "'", "_"};
    static const char *const names[] = {"us$", "$", "usd", "us dollars", "dollars", "dollar"};
    char *typed = text_lower(text_copy(text));
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        for (char *at = typed; (at = strstr(at, spaces[i]));) {
            memmove(at + 1, at + strlen(spaces[i]), strlen(at + strlen(spaces[i])) + 1);
            *at = ' ';
        }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (text_starts_with(text_trim(typed), names[i]))
            memset(typed, ' ', length);
        else if (text_ends_with(typed, names[i]))
            typed[strlen(typed) - length] = '\0';
    }
    return text_trim(typed);
}

/* Up to `end`: digits, or groups of three that one kind of mark parts. */
static bool read_whole_dollars(const char *at, const char *end, int64_t *out) {
    size_t first = count_digits(at);
    const char *mark = at + first;
    if (mark < end && (first == 0 || first > 3 || *at == '0' || !strchr(",. ", *mark)))
        return false;
    for (*out = 0; at < end && *out <= MOST_DOLLARS; at++)
        if (count_digits(at) > 0)
            *out = *out * 10 + (*at - '0');
        else if (*at != *mark || count_digits(at + 1) != 3)
            return false;
    return *out <= MOST_DOLLARS;
}

/* The last point or comma, unless there is another of its kind. Else the text's end. */
static const char *find_decimal_mark(const char *number) {
    const char *end = number + strlen(number);
    const char *mark = end;
    for (const char *at = number; (at = strpbrk(at, ".,")); at++)
        mark = at;
    return strchr(number, *mark) == mark ? mark : end;
}

/* A lone one of `doubtful_marks` before three digits may part thousands or decimals. */
static bool dollars_parse(const char *text, const char *doubtful_marks, int64_t *out,
                          struct error *err) {
    AUTO_FREE char *number = bare_dollars(text);
    bool in_thousands = text_ends_with(number, "k");
    number[strlen(number) - in_thousands] = '\0';
    const char *mark = find_decimal_mark(number);
    const char *fraction = mark + (*mark != '\0');
    size_t places = strlen(fraction);
    int64_t whole = 0;
    if (*number == '\0' || (*mark && places == 0) || count_digits(fraction) != places ||
        !read_whole_dollars(number, mark, &whole) || (in_thousands && (whole > 999 || places > 2)))
        return error_set(err, ERROR_USAGE, "\"%s\" is not %s", text, examples[UNIT_DOLLARS]);
    if (places == 3 && whole > 0 && mark - number <= 3 && strchr(doubtful_marks, *mark))
        return error_set(err, ERROR_USAGE,
                         "does \"%s\" mean %d%s or %d.%s0 dollars? Write one of those", text,
                         (int)whole, fraction, (int)whole, fraction);
    int64_t amount = whole * DOLLAR;
    for (int64_t step = DOLLAR / 10; *fraction && step > 0; step /= 10)
        amount += (*fraction++ - '0') * step;
    if (fraction[strspn(fraction, "0")] != '\0')
        return error_set(err, ERROR_USAGE, "\"%s\" has more than nine decimals; round it", text);
    *out = in_thousands ? amount * 1000 : amount;
    return true;
}

bool rate_parse(const char *text, int64_t *out, struct error *err) {
    return dollars_parse(text, ",", out, err);
}

bool amount_parse(const char *text, enum unit unit, int64_t *out, struct error *err) {
    AUTO_FREE char *typed = text_lower(text_trim(text_copy(text)));
    bool is_none = is_one_of(typed, "none unlimited off");
    if (unit == UNIT_DOLLARS && !is_none)
        return dollars_parse(text, ",.", out, err);
    double amount = 0;
    /* "1.000" is a thousand in much of the world. */
    bool bare_fraction = strchr(typed, '.') && !strpbrk(typed, "abcdefghijklmnopqrstuvwxyz");
    if (!is_none && (bare_fraction || !read_amount(typed, unit, &amount) || !(amount <= LARGEST) ||
                     (amount > 0 && amount < 1)))
        return error_set(err, ERROR_USAGE, "\"%s\" is not %s", text, examples[unit]);
    *out = (int64_t)amount + (amount - (double)(int64_t)amount >= 0.5);
    return true;
}

static struct amount_text show_count(int64_t count) {
    char digits[24];
    size_t length = (size_t)snprintf(digits, sizeof digits, "%" PRId64, count);
    struct amount_text shown = {0};
    for (size_t i = 0, used = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            shown.text[used++] = ',';
        shown.text[used++] = digits[i];
    }
    return shown;
}

static struct amount_text show_bytes(int64_t bytes) {
    static const char *const names[] = {"bytes", "KB", "MB", "GB", "TB"};
    size_t scale = 0;
    int64_t factor = 1;
    for (; scale + 1 < COUNT_OF(names) && bytes / factor >= 1024; scale++)
        factor *= 1024;
    struct amount_text shown;
    int decimals = bytes % factor != 0 && bytes / factor < 100;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, (double)bytes / (double)factor,
             bytes == 1 ? "byte" : names[scale]);
    return shown;
}

static struct amount_text show_seconds(int64_t seconds) {
    bool hours = seconds >= 3600;
    int large = (int)SMALLER(seconds / (hours ? 3600 : 60), INT32_MAX);
    int small = (int)(hours ? seconds % 3600 / 60 : seconds % 60);
    struct amount_text shown;
    if (large == 0)
        snprintf(shown.text, sizeof shown.text, "%d s", small);
    else if (small == 0)
        snprintf(shown.text, sizeof shown.text, hours ? "%d h" : "%d min", large);
    else
        snprintf(shown.text, sizeof shown.text, hours ? "%d h %d min" : "%d min %d s", large,
                 small);
    return shown;
}

static void trim_decimals(char *number, size_t least) {
    char *point = strchr(number, '.');
    char *end = point + strlen(point);
    while (end > point + 1 + least && end[-1] == '0')
        end--;
    *(end == point + 1 ? point : end) = '\0';
}

struct amount_text dollars_show_exactly(int64_t nanodollars) {
    struct amount_text shown;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 ".%09" PRId64, nanodollars / DOLLAR,
             nanodollars % DOLLAR);
    trim_decimals(shown.text, 0);
    return shown;
}

/* To the cent, or to three digits that count, so that a small cost never looks like none. */
static struct amount_text show_dollars(int64_t nanodollars) {
    int64_t step = DOLLAR / 100;
    while (step > 1 && nanodollars < 100 * step)
        step /= 10;
    int64_t rounded = (nanodollars + step / 2) / step * step;
    struct amount_text shown;
    snprintf(shown.text, sizeof shown.text, "$%.14s.%09d", show_count(rounded / DOLLAR).text,
             (int)(rounded % DOLLAR));
    trim_decimals(shown.text, 2);
    return shown;
}

struct amount_text amount_show(int64_t amount, enum unit unit) {
    if (unit == UNIT_DOLLARS)
        return show_dollars(amount);
    if (unit == UNIT_COUNT)
        return show_count(amount);
    return unit == UNIT_BYTES ? show_bytes(amount) : show_seconds(amount);
}

bool switch_parse(const char *text, bool *out, struct error *err) {
    AUTO_FREE char *typed = text_lower(text_trim(text_copy(text)));
    bool on = is_one_of(typed, "on yes true 1");
    if (!on && !is_one_of(typed, "off no false 0"))
        return error_set(err, ERROR_USAGE, "\"%s\" is neither on nor off", text);
    *out = on;
    return true;
}

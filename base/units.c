#include "base/units.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"

#include <inttypes.h>

/* Beyond any real amount, and far enough from overflow to add and to turn into milliseconds. */
#define LARGEST 1e15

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
};

static const char *const examples[] = {
    [UNIT_COUNT] = "a whole number such as 500, 250,000 or 2M",
    [UNIT_BYTES] = "a size such as 500MB or 1.5GB",
    [UNIT_SECONDS] = "a duration such as 90s, 10m or 1h30m",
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

bool amount_parse(const char *text, enum unit unit, int64_t *out, struct error *err) {
    AUTO_FREE char *typed = text_lower(text_trim(text_copy(text)));
    double amount = 0;
    /* "1.000" is a thousand in much of the world. */
    bool bare_fraction = strchr(typed, '.') && !strpbrk(typed, "abcdefghijklmnopqrstuvwxyz");
    if (!is_one_of(typed, "none unlimited off") &&
        (bare_fraction || !read_amount(typed, unit, &amount) || !(amount <= LARGEST) ||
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

struct amount_text amount_show(int64_t amount, enum unit unit) {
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

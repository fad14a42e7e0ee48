#include "transfer/tree/glob.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static bool ends_part(char byte) {
    return byte == '\0' || byte == '/';
}

static unsigned char fold(unsigned char byte, bool any_case) {
    return any_case && byte >= 'A' && byte <= 'Z' ? (unsigned char)(byte - 'A' + 'a') : byte;
}

static const char *next_part(const char *text) {
    const char *slash = strchr(text, '/');
    return slash ? slash + 1 : NULL;
}

/* Reads a class such as "[:digit:]"; returns its length, or 0 if none starts here. */
static size_t match_class(const char *pattern, unsigned char byte, unsigned char capital,
                          bool *found) {
    static const struct {
        const char *name;
        int (*holds)(int);
    } classes[] = {
        {"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
        {"[:cntrl:]", iscntrl}, {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
        {"[:lower:]", islower}, {"[:print:]", isprint}, {"[:punct:]", ispunct},
        {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
    };
    for (size_t i = 0; *pattern == '[' && i < COUNT_OF(classes); i++)
        if (text_starts_with(pattern, classes[i].name)) {
            *found = *found || classes[i].holds(byte) || classes[i].holds(capital);
            return strlen(classes[i].name);
        }
    return 0;
}

static unsigned char take_byte(const char **pattern) {
    *pattern += (*pattern)[0] == '\\' && (*pattern)[1] != '\0';
    return (unsigned char)*(*pattern)++;
}

/* `pattern` follows the '['. Returns what follows the ']', or NULL if `byte` is not in the set. */
static const char *match_set(const char *pattern, unsigned char byte, bool any_case) {
    unsigned char capital =
        any_case && byte >= 'a' && byte <= 'z' ? (unsigned char)(byte - 'a' + 'A') : byte;
    bool negated = *pattern == '!' || *pattern == '^';
    pattern += negated;
    bool found = false;
    for (bool first = true; first || *pattern != ']'; first = false) {
        if (*pattern == '\0')
            return NULL;
        size_t class_length = match_class(pattern, byte, capital, &found);
        pattern += class_length;
        if (class_length > 0)
            continue;
        unsigned char low = take_byte(&pattern);
        unsigned char high = low;
        if (pattern[0] == '-' && pattern[1] != ']' && pattern[1] != '\0') {
            pattern++;
            high = take_byte(&pattern);
            found = found || (capital >= low && capital <= high);
        }
        found = found || byte == low || (byte > low && byte <= high);
    }
    return found != negated ? pattern + 1 : NULL;
}

static const char *match_byte(const char *pattern, unsigned char byte, bool any_case) {
    if (ends_part(*pattern) || (pattern[0] == '\\' && pattern[1] == '\0'))
        return NULL;
    if (*pattern == '?')
        return pattern + 1;
    if (*pattern == '[')
        return match_set(pattern + 1, byte, any_case);
    bool escaped = *pattern == '\\';
    return fold(take_byte(&pattern), any_case && !escaped) == byte ? pattern : NULL;
}

/* Returns the end of the pattern's part, or NULL. Only the last star ever needs another try. */
static const char *match_part(const char *pattern, const char *name, bool any_case) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*pattern == '*' || !ends_part(*name)) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
            continue;
        }
        pattern = match_byte(pattern, fold((unsigned char)*name++, any_case), any_case);
        if (!pattern && !after_star)
            return NULL;
        if (!pattern) {
            pattern = after_star;
            name = ++retry;
        }
    }
    return ends_part(*pattern) ? pattern : NULL;
}

/* The same method one level up, with parts for bytes and `**` for the star. */
bool glob_matches(const char *pattern, const char *path, bool any_case) {
    const char *after_stars = NULL;
    const char *retry = NULL;
    while (path) {
        size_t stars = pattern ? strspn(pattern, "*") : 0;
        if (stars >= 2 && pattern[stars] == '\0')
            return true;
        if (stars >= 2 && pattern[stars] == '/') {
            after_stars = pattern += stars + 1;
            retry = path;
            continue;
        }
        const char *end = pattern ? match_part(pattern, path, any_case) : NULL;
        if (!end && !after_stars)
            return false;
        pattern = end ? next_part(end) : after_stars;
        path = end ? next_part(path) : (retry = next_part(retry));
    }
    return !pattern;
}

void glob_list_rests(const char *pattern, const char *folder, bool any_case,
                     struct string_list *out) {
    size_t length = strlen(pattern);
    /* The places in the pattern at which the next part of the path may be matched. */
    AUTO_FREE bool *starts = memory_alloc(length + 1);
    starts[0] = true;
    for (const char *part = *folder ? folder : NULL; part; part = next_part(part)) {
        bool *next = memory_alloc(length + 1);
        for (size_t at = 0; at < length; at++) {
            if (!starts[at])
                continue;
            size_t stars = strspn(pattern + at, "*");
            const char *end = NULL;
            if (stars >= 2 && ends_part(pattern[at + stars])) {
                next[at] = true;
                starts[SMALLER(at + stars + 1, length)] = true;
            } else if ((end = match_part(pattern + at, part, any_case)) && next_part(end)) {
                next[next_part(end) - pattern] = true;
            }
        }
        free(starts);
        starts = next;
    }
    for (size_t at = 0; at < length; at++)
        if (starts[at])
            string_list_add(out, pattern + at);
}

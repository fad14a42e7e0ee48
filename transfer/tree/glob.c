#include "transfer/tree/glob.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static bool ends_part(char byte) {
    return byte == '\0' || byte == '/';
}

static const char *next_part(const char *text) {
    const char *slash = strchr(text, '/');
    return slash ? slash + 1 : NULL;
}

/* Reads a class such as "[:digit:]"; returns its length, or 0 if none starts here. */
static size_t match_class(const char *pattern, unsigned char byte, bool *found) {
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
            *found = *found || classes[i].holds(byte);
            return strlen(classes[i].name);
        }
    return 0;
}

static unsigned char take_byte(const char **pattern) {
    *pattern += (*pattern)[0] == '\\' && (*pattern)[1] != '\0';
    return (unsigned char)*(*pattern)++;
}

/* `pattern` follows the '['. Returns what follows the ']', or NULL if `byte` is not in the set. */
static const char *match_set(const char *pattern, unsigned char byte) {
    bool negated = *pattern == '!' || *pattern == '^';
    pattern += negated;
    bool found = false;
    for (bool first = true; first || *pattern != ']'; first = false) {
        if (*pattern == '\0')
            return NULL;
        size_t class_length = match_class(pattern, byte, &found);
        pattern += class_length;
        if (class_length > 0)
            continue;
        unsigned char low = take_byte(&pattern);
        unsigned char high = low;
        if (pattern[0] == '-' && pattern[1] != ']' && pattern[1] != '\0') {
            pattern++;
            high = take_byte(&pattern);
        }
        found = found || byte == low || (byte > low && byte <= high);
    }
    return found != negated ? pattern + 1 : NULL;
}

static const char *match_byte(const char *pattern, char byte) {
    if (ends_part(*pattern) || (pattern[0] == '\\' && pattern[1] == '\0'))
        return NULL;
    if (*pattern == '?')
        return pattern + 1;
    if (*pattern == '[')
        return match_set(pattern + 1, (unsigned char)byte);
    return take_byte(&pattern) == (unsigned char)byte ? pattern : NULL;
}

/* Returns the end of the pattern's part, or NULL. Only the last star ever needs another try. */
static const char *match_part(const char *pattern, const char *name) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*pattern == '*' || !ends_part(*name)) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
            continue;
        }
        pattern = match_byte(pattern, *name++);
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
bool glob_matches(const char *pattern, const char *path) {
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
        const char *end = pattern ? match_part(pattern, path) : NULL;
        if (!end && !after_stars)
            return false;
        pattern = end ? next_part(end) : after_stars;
        path = end ? next_part(path) : (retry = next_part(retry));
    }
    return !pattern;
}

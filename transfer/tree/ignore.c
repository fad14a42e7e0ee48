#include "transfer/tree/ignore.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "transfer/tree/glob.h"

#include <stdatomic.h>
#include <xxhash.h>

struct rule {
    /* A bit for each plain byte of the pattern: most names lack one, and need no closer look. */
    uint64_t needs;
    const char *pattern;
    /* The byte that a match must end in, or 0 for any. */
    char last;
    bool negated;
    bool only_folders;
    /* Matched against the path from the file's folder, not the name alone. */
    bool anchored;
};

struct ignore {
    atomic_size_t owners;
    struct ignore *outer;
    /* What to skip of a path: the folder and its slash. */
    size_t skip;
    char *text;
    struct rule *rules;
    size_t count;
    bool any_case;
    uint64_t digest;
};

/* The quick checks pass a letter in either case. */
static unsigned char blur(char byte) {
    return (unsigned char)(byte | ('a' ^ 'A'));
}

static uint64_t bytes_in(const char *text, size_t length) {
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= UINT64_C(1) << (blur(text[i]) % 61);
    return bits;
}

static uint64_t plain_bytes_in(const char *pattern) {
    uint64_t bits = 0;
    while (*pattern && *pattern != '[') {
        size_t length = strcspn(pattern, "*?\\/[");
        bits |= bytes_in(pattern, length);
        pattern += length;
        pattern += strspn(pattern, "*?\\/");
    }
    return bits;
}

static void drop_final_spaces(char *line) {
    char *end = line;
    for (char *at = line; *at; at++) {
        bool escaped = at[0] == '\\' && at[1] != '\0';
        at += escaped;
        if (escaped || *at != ' ')
            end = at + 1;
    }
    *end = '\0';
}

static bool parse_rule(char *line, struct rule *rule) {
    if (*line == '#')
        return false;
    drop_final_spaces(line);
    rule->negated = *line == '!';
    line += rule->negated;
    size_t length = strlen(line);
    rule->only_folders = length > 0 && line[length - 1] == '/';
    line[length - rule->only_folders] = '\0';
    rule->anchored = strchr(line, '/') != NULL;
    rule->pattern = line + (*line == '/');
    rule->needs = plain_bytes_in(rule->pattern);
    if (*rule->pattern == '\0')
        return false;
    const char *last = rule->pattern + strlen(rule->pattern) - 1;
    rule->last = *(strchr("*?]", *last) ? "" : last);
    return true;
}

struct ignore *ignore_parse(struct ignore *outer, const char *folder, const char *text,
                            size_t size) {
    struct buffer lines = {0};
    buffer_add(&lines, text, size);
    utf8_normalize_file(&lines);

    struct ignore *file = memory_alloc(sizeof *file);
    atomic_init(&file->owners, 1);
    file->outer = ignore_share(outer);
    file->any_case = outer && outer->any_case;
    file->skip = *folder ? strlen(folder) + 1 : 0;
    file->digest = XXH3_64bits_withSeed(lines.data, lines.size, ignore_digest(outer) + file->skip);
    size_t left = lines.size;
    file->text = buffer_take(&lines);

    size_t capacity = 0;
    for (char *line = file->text; line;) {
        char *end = memchr(line, '\n', left);
        if (end) {
            *end++ = '\0';
            left -= (size_t)(end - line);
        }
        file->rules = memory_make_room(file->rules, file->count, &capacity, sizeof *file->rules);
        file->count += parse_rule(line, &file->rules[file->count]);
        line = end;
    }
    return file;
}

struct ignore *ignore_any_case(void) {
    struct ignore *file = ignore_parse(NULL, "", "", 0);
    file->any_case = true;
    return file;
}

bool ignore_is_any_case(const struct ignore *rules) {
    return rules && rules->any_case;
}

uint64_t ignore_digest(const struct ignore *rules) {
    return rules ? rules->digest + rules->any_case : 0;
}

struct ignore *ignore_share(struct ignore *rules) {
    if (rules)
        atomic_fetch_add(&rules->owners, 1);
    return rules;
}

void ignore_release(struct ignore **owner) {
    struct ignore *file = STEAL(*owner);
    while (file && atomic_fetch_sub(&file->owners, 1) == 1) {
        struct ignore *outer = file->outer;
        free(file->rules);
        free(file->text);
        free(file);
        file = outer;
    }
}

bool ignore_matches(const struct ignore *rules, const char *path, bool is_folder) {
    const char *name = path_name(path);
    size_t length = strlen(name);
    uint64_t in_name = bytes_in(name, length);
    uint64_t in_path = in_name | bytes_in(path, (size_t)(name - path));
    for (const struct ignore *file = rules; file; file = file->outer)
        for (size_t i = file->count; i-- > 0;) {
            const struct rule *rule = &file->rules[i];
            if ((!rule->last || blur(rule->last) == blur(name[length - 1])) &&
                (rule->needs & ~(rule->anchored ? in_path : in_name)) == 0 &&
                (is_folder || !rule->only_folders) &&
                glob_matches(rule->pattern, rule->anchored ? path + file->skip : name,
                             file->any_case))
                return !rule->negated;
        }
    return false;
}

void ignore_write(const struct ignore *rules, const struct ignore *outer, const char *folder,
                  struct buffer *out) {
    if (rules == outer)
        return;
    ignore_write(rules->outer, outer, folder, out);
    const char *below = folder + SMALLER(rules->skip, strlen(folder));
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        AUTO_STRINGS struct string_list rests = {0};
        glob_list_rests(rule->pattern, rule->anchored ? below : "", rules->any_case, &rests);
        for (size_t j = 0; j < rests.count; j++)
            buffer_format(out, "%s%s%s%s\n", rule->negated ? "!" : "", rule->anchored ? "/" : "",
                          rests.items[j], rule->only_folders ? "/" : "");
    }
}

#include "transfer/tree/entry_path.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/windows_text.h"

/* Leaves room in a message for what follows the path. */
#define PATH_FORMAT "\"%.300s\""

static bool part_is(const char *part, size_t length, const char *word) {
    return length == strlen(word) && memcmp(part, word, length) == 0;
}

void entry_path_tidy(char *name) {
    char *end = name + (*name == '/');
    const char *first = end;
    for (const char *part = name; *part;) {
        size_t length = strcspn(part, "/");
        const char *next = part + length + (part[length] != '\0');
        if (length > 0 && !part_is(part, length, ".")) {
            if (end != first)
                *end++ = '/';
            memmove(end, part, length);
            end += length;
        }
        part = next;
    }
    *end = '\0';
}

bool entry_path_resolve(char *name) {
    entry_path_tidy(name);
    char *first = name + (*name == '/');
    for (char *part = first; *part;) {
        size_t length = strcspn(part, "/");
        char *next = part + length + (part[length] != '\0');
        if (!part_is(part, length, "..")) {
            part = next;
            continue;
        }
        if (part == first)
            return false;
        for (part--; part > first && part[-1] != '/';)
            part--;
        memmove(part, next, strlen(next) + 1);
    }
    entry_path_tidy(name);
    return true;
}

static bool check_part(const char *path, const char *part, size_t length, const char *os,
                       struct error *err) {
    if (length == 0 || part_is(part, length, ".") || part_is(part, length, ".."))
        return error_set(err, ERROR_UNSAFE_PATH,
                         "the path " PATH_FORMAT " could lead out of the project; name files from "
                         "the project's folder down, with no \"..\" and no leading \"/\"",
                         path);
    if (length > ENTRY_NAME_MOST)
        return error_set(err, ERROR_TOO_LARGE,
                         "a name in " PATH_FORMAT " is longer than %d bytes; shorten it", path,
                         ENTRY_NAME_MOST);
    if (!text_equal(os, "windows"))
        return true;
    AUTO_FREE char *name = text_copy_part(part, length);
    const char *problem = windows_name_problem(name);
    return !problem || error_set(err, ERROR_UNSAFE_PATH, "a name in " PATH_FORMAT " %s; rename it",
                                 path, problem);
}

bool entry_path_check(const char *path, const char *os, struct error *err) {
    size_t size = strlen(path);
    if (size > ENTRY_PATH_MOST)
        return error_set(err, ERROR_TOO_LARGE,
                         "the path that starts " PATH_FORMAT " is longer than %d bytes; shorten it",
                         path, ENTRY_PATH_MOST);
    if (text_equal(os, "macos") && !utf8_is_valid(path, size))
        return error_set(err, ERROR_UNSAFE_PATH,
                         "the name " PATH_FORMAT " is not UTF-8, which macOS requires; rename it",
                         path);
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (!check_part(path, part, length, os, err))
            return false;
        part += length;
        if (*part == '\0')
            return true;
    }
}

static bool hfs_skips(uint32_t character) {
    return (character >= 0x200C && character <= 0x200F) ||
           (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x206A && character <= 0x206F) || character == 0xFEFF;
}

/* NTFS drops final dots and spaces. */
static bool part_spells(const char *part, size_t length, const char *word) {
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t width = utf8_decode(part + at, length - at, &character);
        if (width == 0)
            return false;
        at += width;
        if (character >= 'A' && character <= 'Z')
            character += 'a' - 'A';
        if (hfs_skips(character))
            continue;
        if (*word ? character != (uint32_t)*word++ : character != '.' && character != ' ')
            return false;
    }
    return !*word;
}

size_t entry_path_git_length(const char *path) {
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/\\");
        /* To NTFS, what follows a colon is a stream of the same file. */
        size_t stem = SMALLER(length, strcspn(part, ":/"));
        if (part_spells(part, stem, ".git") || part_spells(part, stem, "git~1"))
            return (size_t)(part - path) + strcspn(part, "/");
        part += length + (part[length] != '\0');
    }
    return 0;
}

bool entry_path_is_git(const char *path) {
    return entry_path_git_length(path) > 0;
}

size_t entry_path_depth(const char *path) {
    size_t depth = *path != '\0';
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

bool entry_path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return length == 0 ||
           (strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/'));
}

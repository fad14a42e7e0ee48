#include "client/run/setup_key.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"

static bool is_lock_file(const char *name) {
    static const char *const endings[] = {
        ".lock",      ".lockb",        ".lockfile",       "-lock.json",
        "-lock.yaml", "-lock.yml",     ".lock.json",      ".lock.hcl",
        "go.sum",     "go.mod",        "shrinkwrap.json", "environment.yml",
        ".resolved",  "Manifest.toml", "pom.xml",         NULL};
    for (const char *const *ending = endings; *ending; ending++)
        if (text_ends_with(name, *ending))
            return true;
    return (text_ends_with(name, ".txt") &&
            (strstr(name, "requirements") || strstr(name, "constraints"))) ||
           (text_starts_with(name, "pylock.") && text_ends_with(name, ".toml"));
}

char *setup_key_make(const struct mirror *mirror, const char *command) {
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, command, " \t\n;&|()<>'\"=");
    for (size_t i = 0; i < words.count; i++)
        if (text_starts_with(words.items[i], "./"))
            memmove(words.items[i], words.items[i] + 2, strlen(words.items[i]) - 1);

    AUTO_STRINGS struct string_list lines = {0};
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        const char *path = mirror_path(mirror, entry);
        bool is_its_script =
            (entry->executable || text_ends_with(path, ".sh")) && string_list_has(&words, path);
        if (entry->kind != FILE_REGULAR || !(is_its_script || is_lock_file(path_name(path))))
            continue;
        AUTO_FREE char *hash = hex_encode(&entry->fingerprint, sizeof entry->fingerprint);
        string_list_format(&lines, "%s %s", hash, path);
    }
    string_list_sort(&lines);
    AUTO_FREE char *all = string_list_join(&lines, "\n");
    struct fingerprint key = fingerprint_of(all, strlen(all));
    return hex_encode(&key, sizeof key);
}

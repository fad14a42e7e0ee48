#include "client/run/setup_inputs.h"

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

/* A request has little room, so the paths that do not fit share one hash. Each line is "HASH PATH".
 */
static json_t *to_object(const struct string_list *lines) {
    json_t *inputs = json_object();
    AUTO_BUFFER struct buffer others = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        const char *path = strchr(line, ' ') + 1;
        bytes += strlen(line);
        if (bytes > 8 * KB ||
            json_object_set_new(inputs, path, json_stringn(line, (size_t)(path - line) - 1)) != 0)
            buffer_format(&others, "%s\n", line);
    }
    struct fingerprint shared = fingerprint_of(buffer_text(&others), others.size);
    AUTO_FREE char *hash = hex_encode(&shared, sizeof shared);
    if (others.size > 0)
        json_object_set_new(inputs, "/others", json_string(hash));
    return inputs;
}

json_t *setup_inputs_list(const struct mirror *mirror, const char *command) {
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
    return to_object(&lines);
}

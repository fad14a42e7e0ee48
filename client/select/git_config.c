#include "client/select/git_config.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

/* Files may include each other in a ring. */
enum { FILES_MOST = 16 };

struct lookup {
    const char *section;
    const char *key;
    char **value;
    int files_read;
};

char *git_config_path(const char *folder, const char *path) {
    AUTO_FREE char *home = text_starts_with(path, "~/") ? os_user_home() : NULL;
    if (home)
        return path_join(home, path + 2);
    bool absolute = *path == '/' || (*path && path[1] == ':');
    return absolute ? text_copy(path) : path_join(folder, path);
}

static char *unquote(const char *text) {
    struct buffer value = {0};
    for (bool quoted = false; *text && (quoted || !strchr("#;", *text)); text++) {
        if (*text == '"') {
            quoted = !quoted;
            continue;
        }
        text += *text == '\\' && text[1];
        buffer_add_byte(&value, *text);
    }
    return text_trim(buffer_take(&value));
}

static void read_file(const char *file, struct lookup *lookup) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_STRINGS struct string_list lines = {0};
    struct error ignored = {0};
    if (++lookup->files_read > FILES_MOST || !file_read(file, MB, &text, &ignored))
        return;
    utf8_normalize_file(&text);
    string_list_split(&lines, buffer_text(&text), "\n");

    const char *section = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.items[i];
        char *end = *line == '[' ? strchr(line, ']') : NULL;
        if (end) {
            *end = '\0';
            section = line + 1;
            line = end + 1;
        }
        if (!(end = strchr(line, '=')))
            continue;
        *end = '\0';
        const char *key = text_trim(line);
        AUTO_FREE char *value = unquote(end + 1);
        if (text_equal_any_case(section, lookup->section) && text_equal_any_case(key, lookup->key))
            text_replace(lookup->value, value);
        if (text_equal_any_case(section, "include") && text_equal_any_case(key, "path")) {
            AUTO_FREE char *folder = path_parent(file);
            AUTO_FREE char *included = git_config_path(folder, value);
            read_file(included, lookup);
        }
    }
}

void git_config_read(const char *file, const char *section, const char *key, char **value) {
    read_file(file, &(struct lookup){.section = section, .key = key, .value = value});
}

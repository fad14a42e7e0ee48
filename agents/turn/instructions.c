#include "agents/turn/instructions.h"

#include "agents/turn/inside.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

enum { MOST_LINKS = 8, LARGEST_FILE = 256 * KB };

/* Walks `path` from the folder *at, one part at a time, and leaves *at where it ends. */
static bool walk(const char *project, const char *path, char **at, unsigned *links_left) {
    if (*path == '/' || strpbrk(path, "\\:"))
        return false;
    AUTO_STRINGS struct string_list parts = {0};
    string_list_split(&parts, path, "/");
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (text_equal(part, "."))
            continue;
        bool goes_up = text_equal(part, "..");
        AUTO_DIR struct dir *folder = inside_open(project, *at, MISSING_FAILS);
        if (!folder || (goes_up && text_equal(*at, ".")))
            return false;
        AUTO_FREE char *target = goes_up ? NULL : dir_read_link(folder, part);
        if (target) {
            if ((*links_left)-- == 0 || !walk(project, target, at, links_left))
                return false;
            continue;
        }
        AUTO_FREE char *before = *at;
        *at = goes_up ? path_parent(before) : path_join(before, part);
    }
    return true;
}

/* The same file's path without links, or NULL if they lead out of the project. */
static char *resolve(const char *project, const char *name) {
    AUTO_FREE char *at = text_copy(".");
    unsigned links_left = MOST_LINKS;
    return walk(project, name, &at, &links_left) ? STEAL(at) : NULL;
}

char *instructions_read(const char *project, const struct string_list *names) {
    AUTO_BUFFER struct buffer all = {0};
    AUTO_STRINGS struct string_list seen = {0};
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *path = resolve(project, names->items[i]);
        AUTO_BUFFER struct buffer text = {0};
        if (!path || string_list_has(&seen, path) ||
            !inside_read(project, path, LARGEST_FILE, &text) || text.size == 0)
            continue;
        string_list_add(&seen, path);
        bool is_cut = text.size == LARGEST_FILE;
        utf8_normalize_file(&text);
        buffer_format(&all, "The project's instructions, from %s:\n\n", names->items[i]);
        utf8_add_repaired(&all, text.data, text.size);
        buffer_add_text(&all, is_cut ? "\n[The file goes on: read it for the rest.]\n\n" : "\n\n");
    }
    return all.size > 0 ? buffer_take(&all) : NULL;
}

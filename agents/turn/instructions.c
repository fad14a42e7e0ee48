#include "agents/turn/instructions.h"

#include "agents/turn/inside.h"
#include "base/units.h"
#include "base/utf8.h"

enum { LARGEST_FILE = 256 * KB };

char *instructions_read(const char *project, const struct string_list *names) {
    AUTO_BUFFER struct buffer all = {0};
    AUTO_STRINGS struct string_list seen = {0};
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *path = inside_resolve(project, names->items[i]);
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

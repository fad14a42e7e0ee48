#include "cli/terminal/input/typed_lines.h"

#include "base/text.h"
#include "client/state_file.h"

enum { KEPT_BYTES = 256 * KB };

void typed_lines_load(const char *path, struct string_list *out) {
    AUTO_JSON json_t *file = NULL;
    struct error ignored;
    if (state_file_load(path, &file, &ignored))
        json_get_strings(file, "lines", out);
}

void typed_lines_add(const char *path, const char *text) {
    /* Read afresh, since another chat may have added to it. */
    AUTO_STRINGS struct string_list lines = {0};
    typed_lines_load(path, &lines);
    size_t size = strlen(text);
    if (size > KEPT_BYTES / 2 ||
        (lines.count > 0 && text_equal(lines.items[lines.count - 1], text)))
        return;
    json_t *kept = json_pack("[o]", json_text(text));
    for (size_t i = lines.count; i-- > 0 && json_array_size(kept) < TYPED_LINES_MOST;)
        if ((size += strlen(lines.items[i])) <= KEPT_BYTES)
            json_array_insert_new(kept, 0, json_text(lines.items[i]));
    AUTO_JSON json_t *file = json_pack("{so}", "lines", kept);
    struct error ignored;
    if (!state_file_save(path, file, SURVIVE_CRASH, &ignored))
        return;
}

#include "server/run/folders.h"

#include "base/file.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"

char *folder_new_id(void) {
    return random_hex(10);
}

char *folder_path(const char *state, const char *area, const char *id) {
    return text_format("%s/%s/%s", state, area, id);
}

char *folder_result_file(const char *state, const char *id, const char *name) {
    return text_format("%s/" RESULTS "/%s/%s", state, id, name);
}

void folder_discard(const char *path) {
    struct error err;
    if (path && !remove_tree(path)) {
        error_format_system(&err, "cannot remove %s", path);
        fprintf(stderr, "guestroom: %s\n", err.message);
    }
}

void folder_keep_only(const char *folder, const char *name) {
    AUTO_STRINGS struct string_list names = {0};
    struct error err;
    if (!folder_list(folder, &names, &err))
        fprintf(stderr, "guestroom: %s\n", err.message);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        if (!text_equal(names.items[i], name))
            folder_discard(path);
    }
}

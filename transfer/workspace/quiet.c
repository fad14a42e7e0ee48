#include "transfer/workspace/quiet.h"

#include "base/memory.h"

uint8_t *quiet_classify(const struct catalog *catalog, const struct string_list *paths) {
    uint8_t *classes = memory_alloc(catalog->count);
    for (size_t i = 0; i < paths->count; i++) {
        const struct record *folder =
            catalog_find(catalog, paths->items[i], strlen(paths->items[i]));
        if (folder && folder->kind == FILE_FOLDER)
            classes[folder - catalog->records] = FOLDER_AT_REST;
    }
    /* Backwards, a folder comes after all that is in it. */
    for (size_t i = catalog->count; i-- > 0;) {
        for (uint32_t at = classes[i] == FOLDER_DISTURBED ? 0 : catalog->records[i].first_child;
             at != 0; at = catalog->records[at].next_sibling) {
            const struct record *child = &catalog->records[at];
            if (child->kind == FILE_NONE)
                continue;
            if (child->diverged)
                classes[i] = FOLDER_DISTURBED;
            else if (child->kind == FILE_FOLDER ? classes[at] != FOLDER_AT_REST : child->withheld)
                classes[i] = SMALLER(classes[i], FOLDER_QUIET);
        }
    }
    return classes;
}

void quiet_mark_present(const struct catalog *catalog, const struct record *folder, bool *present) {
    for (uint32_t at = folder->first_child; at != 0; at = catalog->records[at].next_sibling) {
        present[at] = catalog->records[at].kind != FILE_NONE;
        if (catalog->records[at].kind == FILE_FOLDER)
            quiet_mark_present(catalog, &catalog->records[at], present);
    }
}

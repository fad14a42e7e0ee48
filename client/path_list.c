#include "client/path_list.h"

#include "base/memory.h"
#include "base/text.h"

struct path_item *path_list_add(struct path_list *list, const char *path, const char *note) {
    list->items = memory_make_room(list->items, list->count, &list->capacity, sizeof *list->items);
    list->items[list->count] = (struct path_item){.path = text_copy(path), .note = text_copy(note)};
    return &list->items[list->count++];
}

void path_list_free(struct path_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].path);
        free(list->items[i].note);
    }
    free(list->items);
    *list = (struct path_list){0};
}

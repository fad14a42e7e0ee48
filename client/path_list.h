/* client/path_list.h: paths, each with what the user is told of it. A zeroed list is empty. */
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>

struct path_item {
    char *path;
    /* "added", "modified", "deleted" or "kept"; NULL in a list that is not of changes. */
    const char *change;
    bool merged;
    /* May be NULL. */
    char *note;
};

struct path_list {
    struct path_item *items;
    size_t count;
    size_t capacity;
};

#define AUTO_PATHS AUTO(path_list_free)

/* Copies both. The item is valid until the next is added. */
struct path_item *path_list_add(struct path_list *list, const char *path, const char *note);
void path_list_free(struct path_list *list);

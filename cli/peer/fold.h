/* cli/peer/fold.h: shortens a long list of paths, by counting the like items of a crowded folder on
 * one line. Items that are few of their kind, or lie elsewhere, keep a line of their own. */
#pragma once

#include "client/path_list.h"

struct folded_line {
    /* The first of those that it stands for, which have the same change and note. */
    const struct path_item *item;
    size_t count;
    /* How much of the item's path it shows. With a count over 1, that is a folder and its '/'. */
    size_t length;
};

/* `list` is sorted by path. The caller frees the lines, which point into it. */
struct folded_line *fold_list(const struct path_list *list, size_t *count);

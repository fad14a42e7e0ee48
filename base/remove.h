/* base/remove.h: deletes a tree whatever was done to it: any depth, any modes, no link followed. */
#pragma once

#include "base/os/dir.h"

/* What is already missing counts as removed. A failure sets errno. */
bool remove_tree_at(const struct dir *parent, const char *name);
bool remove_tree(const char *path);

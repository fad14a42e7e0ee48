/* policy/shared_tree.h: how a tree says that its files are hard links into other workspaces.
 * Such a file is only ever replaced, and never written to, so no jail may get the tree itself. */
#pragma once

/* Added to the tree's path, it names an empty file. */
#define SHARED_TREE_SUFFIX ".shared"

#include "sandbox/process_tree/process_tree.h"

#include <stdlib.h>

void process_tree_add(struct process_tree *tree, pid_t member) {
    if (tree->count == tree->capacity) {
        tree->capacity = 2 * tree->capacity + 16;
        pid_t *grown = realloc(tree->members, tree->capacity * sizeof *grown);
        if (!grown)
            abort();
        tree->members = grown;
    }
    tree->members[tree->count++] = member;
}

void process_tree_free(struct process_tree *tree) {
    free(tree->members);
    *tree = (struct process_tree){0};
}

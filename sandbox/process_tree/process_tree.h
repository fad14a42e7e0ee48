/* sandbox/process_tree/process_tree.h: finds the processes that descend from one, to weigh or to
 * end them. The helper links this too, so it uses libc alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_tree {
    pid_t *members;
    size_t count;
    size_t capacity;
    size_t threads;
};

#define AUTO_PROCESS_TREE __attribute__((cleanup(process_tree_free)))

/* Lists those below `head`, and stops soon after `most`. On macOS an orphan can't be traced to
 * its ancestors, and is known instead by `mark`, a NAME=VALUE in its environment. */
struct process_tree process_tree_list(pid_t head, const char *mark, size_t most);

/* A quick figure that may count shared pages once for each member. */
uint64_t process_tree_memory_at_most(const struct process_tree *tree);
/* `shared` is all the shared memory that they hold, mapped or not, as far as that is known. */
uint64_t process_tree_memory(const struct process_tree *tree, uint64_t shared);

/* For the platforms' own files. */
void process_tree_add(struct process_tree *tree, pid_t member);
void process_tree_free(struct process_tree *tree);

/* sandbox/process_tree/process_tree.h: finds the processes that descend from one, to weigh or to
 * end them. The helper links this too, so it uses libc alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct family {
    pid_t *members;
    size_t count;
    size_t capacity;
    size_t threads;
};

#define AUTO_FAMILY __attribute__((cleanup(family_free)))

/* Lists those below `head`, and stops soon after `most`. On macOS an orphan can't be traced to
 * its ancestors, and is known instead by `mark`, a NAME=VALUE in its environment. */
struct family family_list(pid_t head, const char *mark, size_t most);

/* A quick figure that may count shared pages once for each member. */
uint64_t family_memory_at_most(const struct family *family);
uint64_t family_memory(const struct family *family);

/* For the platforms' own files. */
void family_add(struct family *family, pid_t member);
void family_free(struct family *family);

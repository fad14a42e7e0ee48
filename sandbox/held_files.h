/* sandbox/held_files.h: weighs what a jail's processes hold that is neither in their own pages nor
 * in a folder: files without a name, and shared memory, mapped or not. Each object counts once. */
#pragma once

#include "sandbox/process_tree/process_tree.h"

/* Zeroed but for the first two. */
struct held_files {
    /* One on the run's disk. */
    const char *folder;
    /* The processes make their System V segments among the host's. */
    bool shares_segments;
    /* The least that the machine has had in shared memory, and the most free on that disk, so far.
     */
    uint64_t least_shared;
    uint64_t most_free;
};

struct held_bytes {
    uint64_t memory;
    uint64_t disk;
};

/* Before the program starts. */
void held_files_begin(struct held_files *held);
struct held_bytes held_files_weigh(struct held_files *held, const struct process_tree *tree);

/* For the platforms' own files. */
struct held_file {
    bool in_memory;
    uint64_t device;
    uint64_t inode;
    /* Else `bytes` is only how far a mapping of it reaches. */
    bool is_exact;
    uint64_t bytes;
};

struct held_list {
    struct held_file *files;
    size_t count;
    size_t capacity;
};

void held_list_add(struct held_list *list, struct held_file file);
/* Frees the list. What is not exact counts only as far as `growth` leaves room for it. */
struct held_bytes held_list_total(struct held_list *list, struct held_bytes growth);

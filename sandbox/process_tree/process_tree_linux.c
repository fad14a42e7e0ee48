#include "sandbox/process_tree/process_tree.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void add_children_of_thread(struct process_tree *tree, pid_t parent, long thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%ld/children", parent, thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char word[16]; fscanf(file, "%15s", word) == 1;)
        process_tree_add(tree, (pid_t)strtol(word, NULL, 10));
    fclose(file);
}

/* Returns how many threads the parent has. */
static size_t add_children(struct process_tree *tree, pid_t parent) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", parent);
    DIR *tasks = opendir(path);
    if (!tasks)
        return 0;
    size_t threads = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        threads++;
        add_children_of_thread(tree, parent, strtol(task->d_name, NULL, 10));
    }
    closedir(tasks);
    return threads;
}

struct process_tree process_tree_list(pid_t head, const char *mark, size_t most) {
    (void)mark;
    /* Only root may hurry like this, and only root needs to: no rlimit binds its agents, so a
     * look that waited its turn behind a fork bomb would come too late. It affects one thread. */
    int usual = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);

    struct process_tree tree = {0};
    add_children(&tree, head);
    for (size_t i = 0; i < tree.count && tree.count <= most; i++)
        tree.threads += add_children(&tree, tree.members[i]);

    setpriority(PRIO_PROCESS, 0, usual);
    return tree;
}

enum { PRIVATE, SHARED, SWAPPED, KINDS };

/* Adds up the named lines of a file in /proc. Returns false if it has none of them. */
static bool add_lines(pid_t member, const char *name, const char *const fields[KINDS],
                      uint64_t sums[KINDS]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", member, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    for (char line[256]; fgets(line, sizeof line, file);) {
        for (int i = 0; i < KINDS; i++) {
            if (strncmp(line, fields[i], strlen(fields[i])) != 0)
                continue;
            sums[i] += strtoull(line + strlen(fields[i]), NULL, 10) * 1024;
            found = true;
        }
    }
    fclose(file);
    return found;
}

/* Mapped files are left out: the kernel takes those pages back when it needs them. */
static const char *const whole_pages[] = {"RssAnon:", "RssShmem:", "VmSwap:"};
static const char *const shares_of_pages[] = {"Pss_Anon:", "Pss_Shmem:", "SwapPss:"};

uint64_t process_tree_memory_at_most(const struct process_tree *tree) {
    uint64_t sums[KINDS] = {0};
    for (size_t i = 0; i < tree->count; i++)
        add_lines(tree->members[i], "status", whole_pages, sums);
    return sums[PRIVATE] + sums[SHARED] + sums[SWAPPED];
}

uint64_t process_tree_memory(const struct process_tree *tree, uint64_t shared) {
    uint64_t sums[KINDS] = {0};
    for (size_t i = 0; i < tree->count; i++)
        if (!add_lines(tree->members[i], "smaps_rollup", shares_of_pages, sums))
            add_lines(tree->members[i], "status", whole_pages, sums);
    /* The two figures for shared memory are of the same pages. */
    return sums[PRIVATE] + (shared > sums[SHARED] ? shared : sums[SHARED]) + sums[SWAPPED];
}

#include "sandbox/process_tree/process_tree.h"

#include <libproc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

/* Above kern.maxprocperuid, and kern.argmax. */
enum { MOST_PROCESSES = 32 * 1024, MOST_ARGUMENT_BYTES = 1024 * 1024 + 4096 };

static size_t list_processes(uint32_t kind, uint32_t value, pid_t *out) {
    int bytes = proc_listpids(kind, value, out, MOST_PROCESSES * sizeof *out);
    return bytes > 0 ? (size_t)bytes / sizeof *out : 0;
}

static bool bears_mark(pid_t process, const char *mark, char *scratch) {
    int name[] = {CTL_KERN, KERN_PROCARGS2, process};
    size_t size = MOST_ARGUMENT_BYTES;
    return sysctl(name, 3, scratch, &size, NULL, 0) == 0 &&
           memmem(scratch, size, mark, strlen(mark) + 1);
}

/* An orphan belongs to launchd. It is ours if it kept the head's session, or the mark. */
static void add_orphans(struct process_tree *tree, pid_t head, const char *mark, pid_t *found) {
    char *scratch = malloc(MOST_ARGUMENT_BYTES);
    size_t count = scratch ? list_processes(PROC_PPID_ONLY, 1, found) : 0;
    for (size_t i = 0; i < count; i++)
        if (found[i] > 1 && found[i] != head &&
            (getsid(found[i]) == head || bears_mark(found[i], mark, scratch)))
            process_tree_add(tree, found[i]);
    free(scratch);
}

static void add_children(struct process_tree *tree, pid_t parent, pid_t *found) {
    size_t count = list_processes(PROC_PPID_ONLY, (uint32_t)parent, found);
    for (size_t i = 0; i < count; i++)
        if (found[i] > 1)
            process_tree_add(tree, found[i]);
}

static size_t count_threads(pid_t member) {
    struct proc_taskinfo task;
    bool known = proc_pidinfo(member, PROC_PIDTASKINFO, 0, &task, sizeof task) == sizeof task;
    return known ? (size_t)task.pti_threadnum : 0;
}

struct process_tree process_tree_list(pid_t head, const char *mark, size_t most) {
    struct process_tree tree = {0};
    pid_t *found = malloc(MOST_PROCESSES * sizeof *found);
    if (!found)
        abort();
    add_children(&tree, head, found);
    add_orphans(&tree, head, mark, found);
    for (size_t i = 0; i < tree.count && tree.count <= most; i++) {
        tree.threads += count_threads(tree.members[i]);
        add_children(&tree, tree.members[i], found);
    }
    free(found);
    return tree;
}

uint64_t process_tree_memory(const struct process_tree *tree, uint64_t shared) {
    uint64_t sum = shared;
    for (size_t i = 0; i < tree->count; i++) {
        struct rusage_info_v2 usage;
        if (proc_pid_rusage(tree->members[i], RUSAGE_INFO_V2, (rusage_info_t *)&usage) == 0)
            sum += usage.ri_phys_footprint;
    }
    return sum;
}

uint64_t process_tree_memory_at_most(const struct process_tree *tree) {
    return process_tree_memory(tree, 0);
}

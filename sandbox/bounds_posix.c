#include "sandbox/bounds.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "sandbox/backend_internal.h"
#include "sandbox/cgroup.h"
#include "sandbox/process_tree/process_tree.h"

struct bounds {
    const struct limits *limits;
    pid_t head;
    const char *mark;
    /* NULL leaves it to the watchdog. */
    char *cgroup;
};

const char *backend_resource_control(const char *state) {
    return cgroup_is_in_use(state) ? "cgroup v2" : "rlimits and a watchdog";
}

/* If the machine runs out of memory, Linux then picks an agent before the host's own programs. */
static bool volunteer_for_killing(pid_t process) {
    AUTO_FREE char *path = text_format("/proc/%d/oom_score_adj", process);
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    return fd >= 0 && os_write(fd, "800", 3);
}

struct bounds *bounds_begin(const struct jail_spec *spec, pid_t head, const char *mark) {
    struct bounds *bounds = memory_alloc(sizeof *bounds);
    *bounds = (struct bounds){spec->limits, head, mark, NULL};

    /* The helper is the youngest so far, and the program will inherit from it. */
    AUTO_PROCESS_TREE struct process_tree tree = process_tree_list(head, mark, SIZE_MAX);
    pid_t helper = tree.count > 0 ? tree.members[tree.count - 1] : head;
    volunteer_for_killing(helper);
    if (cgroup_of_server())
        bounds->cgroup = cgroup_make(cgroup_of_server(), helper, spec->limits);
    return bounds;
}

bool bounds_check(const struct bounds *bounds, struct error *err) {
    const struct limits *limits = bounds->limits;
    if (bounds->cgroup)
        return cgroup_check(bounds->cgroup, limits, err);

    size_t most = limits->processes > 0 ? (size_t)limits->processes : SIZE_MAX;
    AUTO_PROCESS_TREE struct process_tree tree =
        process_tree_list(bounds->head, bounds->mark, most);
    if (LARGER(tree.count, tree.threads) > most)
        return watchdog_processes_error(limits, err);
    if (limit_exceeded(limits->memory_bytes, process_tree_memory_at_most(&tree)) &&
        limit_exceeded(limits->memory_bytes, process_tree_memory(&tree)))
        return watchdog_memory_error(limits, err);
    return true;
}

void bounds_end(struct bounds *bounds) {
    if (!bounds)
        return;
    if (bounds->cgroup)
        cgroup_remove(bounds->cgroup);
    free(bounds->cgroup);
    free(bounds);
}

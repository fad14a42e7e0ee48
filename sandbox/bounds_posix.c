#include "sandbox/bounds.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "sandbox/backend_internal.h"
#include "sandbox/cgroup.h"
#include "sandbox/held_files.h"
#include "sandbox/process_tree/process_tree.h"

/* Held files are slower to weigh than pages, and may take one part in this many of the time. */
enum { WEIGH_REST_FACTOR = 100, LONGEST_REST_MS = 2000 };

struct bounds {
    const struct limits *limits;
    pid_t head;
    const char *mark;
    /* NULL leaves it to the watchdog. */
    char *cgroup;
    pid_t helper;
    struct held_files held;
    int64_t next_weighing_ms;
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

struct bounds *bounds_begin(const struct jail_spec *spec, pid_t head, const char *mark,
                            bool has_own_segments) {
    struct bounds *bounds = memory_alloc(sizeof *bounds);
    *bounds = (struct bounds){spec->limits, head, mark,
                              .held = {spec->scratch, .shares_segments = !has_own_segments}};
    held_files_begin(&bounds->held);

    /* The helper is the youngest so far, and the program will inherit from it. */
    AUTO_PROCESS_TREE struct process_tree tree = process_tree_list(head, mark, SIZE_MAX);
    bounds->helper = tree.count > 0 ? tree.members[tree.count - 1] : head;
    volunteer_for_killing(bounds->helper);
    if (cgroup_of_server())
        bounds->cgroup = cgroup_make(cgroup_of_server(), bounds->helper, spec->limits);
    return bounds;
}

pid_t bounds_helper(const struct bounds *bounds) {
    return bounds->helper;
}

/* Nothing if it is not due: an old figure might count memory that has since moved. */
static struct held_bytes weigh_if_due(struct bounds *bounds, const struct process_tree *tree) {
    int64_t start = os_steady_ms();
    if (start < bounds->next_weighing_ms)
        return (struct held_bytes){0};
    struct held_bytes held = held_files_weigh(&bounds->held, tree);
    int64_t now = os_steady_ms();
    bounds->next_weighing_ms = now + SMALLER((now - start) * WEIGH_REST_FACTOR, LONGEST_REST_MS);
    return held;
}

bool bounds_check(struct bounds *bounds, uint64_t segment_bytes, uint64_t named_bytes,
                  struct error *err) {
    const struct limits *limits = bounds->limits;
    if (bounds->cgroup && !cgroup_check(bounds->cgroup, limits, err))
        return false;
    if (bounds->cgroup && os_steady_ms() < bounds->next_weighing_ms)
        return true;

    size_t most = limits->processes > 0 ? (size_t)limits->processes : SIZE_MAX;
    AUTO_PROCESS_TREE struct process_tree tree =
        process_tree_list(bounds->head, bounds->mark, most);
    if (!bounds->cgroup && LARGER(tree.count, tree.threads) > most)
        return watchdog_processes_error(limits, err);
    struct held_bytes held = weigh_if_due(bounds, &tree);
    if (held.disk > 0 && limit_exceeded(limits->disk_bytes, held.disk + named_bytes))
        return error_set(
            err, ERROR_RESOURCE_LIMIT,
            "the agent's files, with those that it had deleted but still held, took more than %s "
            "of disk, "
            "the host's limit (disk_bytes); have it write less, or ask the host to raise "
            "the limit",
            amount_show(limits->disk_bytes, UNIT_BYTES).text);
    uint64_t shared = held.memory + segment_bytes;
    if (!bounds->cgroup &&
        limit_exceeded(limits->memory_bytes, process_tree_memory_at_most(&tree) + shared) &&
        limit_exceeded(limits->memory_bytes, process_tree_memory(&tree, shared)))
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

#include "sandbox/bounds.h"

#include "base/memory.h"
#include "sandbox/backend.h"
#include "sandbox/family/family.h"

struct bounds {
    const struct limits *limits;
    pid_t head;
    const char *mark;
};

const char *backend_resource_control(const char *state) {
    (void)state;
    return "rlimits and a watchdog";
}

struct bounds *bounds_begin(const struct jail_spec *spec, pid_t head, const char *mark) {
    struct bounds *bounds = memory_alloc(sizeof *bounds);
    *bounds = (struct bounds){spec->limits, head, mark};
    return bounds;
}

bool bounds_check(const struct bounds *bounds, struct error *err) {
    const struct limits *limits = bounds->limits;
    size_t most = limits->processes > 0 ? (size_t)limits->processes : SIZE_MAX;
    AUTO_FAMILY struct family family = family_list(bounds->head, bounds->mark, most);
    if (LARGER(family.count, family.threads) > most)
        return watchdog_processes_error(limits, err);
    if (limit_exceeded(limits->memory_bytes, family_memory_at_most(&family)) &&
        limit_exceeded(limits->memory_bytes, family_memory(&family)))
        return watchdog_memory_error(limits, err);
    return true;
}

void bounds_end(struct bounds *bounds) {
    free(bounds);
}

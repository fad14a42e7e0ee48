#include "sandbox/confine.h"

#include "base/memory.h"
#include "sandbox/linux/call_filter.h"
#include "sandbox/linux/landlock.h"

#include <sys/prctl.h>
#include <sys/resource.h>

/* A sanitizer maps terabytes for itself. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const char *const memory_mechanism = NULL;
#else
static const char *const memory_mechanism = "a resource limit";
#endif

enum {
    FILES_RIGHTS =
        MAY_READ_FILE | MAY_WRITE_FILE | MAY_TRUNCATE | MAY_LIST | MAY_MAKE_FILE | MAY_REMOVE_FILE,
    TREE_RIGHTS = FILES_RIGHTS | MAY_MAKE_FOLDER | MAY_REMOVE_FOLDER | MAY_MAKE_LINK | MAY_MOVE,
};

struct confinement confine_describe(void) {
    return (struct confinement){
        .files = landlock_version() >= 1 ? "Landlock" : NULL,
        .network = prctl(PR_GET_SECCOMP) >= 0 ? "seccomp" : NULL,
        .memory = memory_mechanism,
    };
}

void confine_prepare(void) {
    struct error reported_at_use;
    call_filter_get(FILTER_FILES_ONLY, &reported_at_use);
}

static bool confine_files(const struct grant *grants, size_t count) {
    static const uint64_t rights[] = {[GRANT_READ_FILE] = MAY_READ_FILE,
                                      [GRANT_READ_TREE] = MAY_READ_FILE | MAY_LIST,
                                      [GRANT_FILES] = FILES_RIGHTS,
                                      [GRANT_TREE] = TREE_RIGHTS};
    struct landlock rules;
    bool allowed = landlock_begin(&rules, MAY_ANYTHING);
    for (size_t i = 0; allowed && i < count; i++)
        allowed = landlock_allow(&rules, grants[i].path, rights[grants[i].kind]);
    return allowed && landlock_enforce(&rules);
}

static bool bound_memory(rlim_t most) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = SMALLER(most, limit.rlim_cur);
    return setrlimit(RLIMIT_DATA, &limit) == 0;
}

static bool confine(const struct grant *grants, size_t count, int64_t memory_bytes,
                    enum call_filter filter, struct error *err) {
    struct confinement available = confine_describe();
    if (available.memory && !bound_memory((rlim_t)memory_bytes))
        return error_system(err, "cannot limit memory");
    if (available.files && !confine_files(grants, count))
        return error_system(err, "cannot use Landlock");
    return !available.network || call_filter_load(filter, err);
}

bool confine_self(const struct grant *grants, size_t count, int64_t memory_bytes,
                  struct error *err) {
    return confine(grants, count, memory_bytes, FILTER_FILES_ONLY, err);
}

bool confine_self_online(int64_t memory_bytes, struct error *err) {
    return confine(NULL, 0, memory_bytes, FILTER_IPV4_ONLY, err);
}

bool confine_hide_memory(void) {
    return prctl(PR_SET_DUMPABLE, 0) == 0;
}

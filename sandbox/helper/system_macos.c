/* On macOS the helper stays outside the sandbox, and its program is sandbox-exec. */
#include "sandbox/helper/helper_internal.h"

#include <libproc.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

void system_ready_helper(void) {
    /* It was spawned with no stray descriptor, and macOS lets only launchd adopt orphans. */
}

void system_shield_helper(void) {
    /* The profile does that: a sandboxed program can touch only its own kind. */
}

unsigned system_findings(void) {
    return 0;
}

/* The parent is the helper: a program of the same user, outside the sandbox. */
bool system_shows_other_environment(void) {
    int name[] = {CTL_KERN, KERN_PROCARGS2, getppid()};
    char start[4096];
    return sysctl(name, 3, start, &(size_t){sizeof start}, NULL, 0) == 0;
}

uint64_t system_segment_bytes(void) {
    /* macOS allows only 4 MB of them in all. */
    return 0;
}

/* A backstop for the time between two looks of the watchdog. The kernel counts all of the user's
 * processes against it, so it leaves room for those. */
bool system_restrain_program(const struct plan *plan) {
    enum { SLACK = 512 };
    int running = proc_listallpids(NULL, 0);
    rlim_t most = plan->processes + (rlim_t)running + SLACK;
    struct rlimit limit;
    if (plan->processes > 0 && running > 0 && getrlimit(RLIMIT_NPROC, &limit) == 0 &&
        most < limit.rlim_cur)
        setrlimit(RLIMIT_NPROC, &(struct rlimit){most, most});
    return true;
}

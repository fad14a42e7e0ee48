#include "sandbox/helper/helper_internal.h"
#include "sandbox/linux/landlock.h"

#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Spelled out for the headers of older systems. */
enum { CALL_CLOSE_RANGE = 436, SECCOMP_FILTERING = 2 };

void system_ready_helper(void) {
    if (syscall(CALL_CLOSE_RANGE, HELPER_SOCKET + 1, ~0U, 0) != 0)
        for (int fd = HELPER_SOCKET + 1; fd < 1024; fd++)
            close(fd);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void system_shield_helper(void) {
    /* Or the program, which has the same user id, could take the socket through /proc. */
    prctl(PR_SET_DUMPABLE, 0);
}

static bool has_only_loopback(void) {
    struct ifreq interfaces[2];
    struct ifconf list = {.ifc_len = sizeof interfaces, .ifc_req = interfaces};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    bool listed = ioctl(fd, SIOCGIFCONF, &list) == 0;
    close(fd);
    return listed && list.ifc_len == sizeof interfaces[0] &&
           strcmp(interfaces[0].ifr_name, "lo") == 0;
}

unsigned system_findings(void) {
    return (has_only_loopback() ? FOUND_NETWORK_CONFINED : 0U) |
           (prctl(PR_GET_SECCOMP) == SECCOMP_FILTERING ? FOUND_CALLS_FILTERED : 0U);
}

bool system_shows_other_environment(void) {
    /* A /proc that is not the jail's own knows this process by another id than getpid's. */
    char id[16] = "";
    glob_t found;
    if (readlink("/proc/self", id, sizeof id - 1) < 0 ||
        glob("/proc/[0-9]*/environ", GLOB_NOSORT, NULL, &found) != 0)
        return false;
    char own[32];
    snprintf(own, sizeof own, "/proc/%s/environ", id);
    bool shown = false;
    for (size_t i = 0; i < found.gl_pathc && !shown; i++) {
        int fd = strcmp(found.gl_pathv[i], own) == 0 ? -1 : open(found.gl_pathv[i], O_RDONLY);
        shown = fd >= 0 && close(fd) == 0;
    }
    globfree(&found);
    return shown;
}

uint64_t system_segment_bytes(void) {
    union {
        struct shm_info all;
        struct shmid_ds one;
    } info = {0};
    if (shmctl(0, SHM_INFO, &info.one) < 0)
        return 0;
    return (uint64_t)(info.all.shm_rss + info.all.shm_swp) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* A backstop for the time between two looks of the watchdog. The kernel may count all of the
 * user's threads against it, so it leaves room for those. It does not bind root. */
static void limit_processes(unsigned long processes) {
    enum { SLACK = 512 };
    struct sysinfo machine;
    struct rlimit limit;
    if (processes == 0 || sysinfo(&machine) != 0 || getrlimit(RLIMIT_NPROC, &limit) != 0)
        return;
    rlim_t most = processes + machine.procs + SLACK;
    if (most < limit.rlim_cur)
        setrlimit(RLIMIT_NPROC, &(struct rlimit){most, most});
}

static bool allow_only(char *const *programs) {
    struct landlock rules;
    bool allowed =
        landlock_begin(&rules, MAY_EXECUTE | MAY_MOVE) && landlock_allow(&rules, "/", MAY_MOVE);
    for (; allowed && *programs; programs++)
        allowed = landlock_allow(&rules, *programs, MAY_EXECUTE);
    return allowed && landlock_enforce(&rules);
}

bool system_restrain_program(const struct plan *plan) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limit_processes(plan->processes);
    return !plan->programs[0] || landlock_version() < 1 || allow_only(plan->programs);
}

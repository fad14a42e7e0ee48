#include "server/doctor/checks_internal.h"

#include "server/worker/worker.h"

static const char name[] = "tree worker";

static const char *or_nothing(const char *mechanism) {
    return mechanism ? mechanism : "nothing";
}

void check_confinement(json_t *checks, struct confinement confinement) {
    bool is_confined = confinement.files && confinement.network;
    check_add(checks, name, is_confined ? CHECK_OK : CHECK_WARNING,
              "uploads are unpacked in a process that holds no key; its files are limited by %s, "
              "its network by %s and its memory by %s",
              or_nothing(confinement.files), or_nothing(confinement.network),
              or_nothing(confinement.memory));
    if (!is_confined)
        check_remedy(checks, "To confine it, serve from macOS, or from Linux 5.13 or later with "
                             "seccomp and with landlock in its lsm= list.");
}

void check_worker(json_t *checks) {
    struct error failure;
    if (worker_run(&(struct tree_job){JOB_TRY, .limits = limits_default()}, &failure))
        check_confinement(checks, confine_describe());
    else
        check_add(checks, name, CHECK_FAILED, "no project can be unpacked: %s", failure.message);
}

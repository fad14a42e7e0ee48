#include "sandbox/probe/probe.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "sandbox/probe/canary.h"
#include "sandbox/probe/diagnosis.h"

/* For what can't be watched, such as an AppArmor profile that is loaded or unloaded. */
enum { KEEP_SUCCESS_MS = 60 * 1000, KEEP_FAILURE_MS = 2 * 1000 };

enum { MOST_QUOTED = 300 };

/* What an answer depends on. */
struct circumstances {
    struct machine machine;
    /* Of the back end's program; zeroed if that is missing. */
    struct file_stamp program;
};

static struct {
    pthread_mutex_t mutex;
    struct circumstances circumstances;
    int64_t good_until_ms;
    struct sandbox_status status;
} cache = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* Unmounting an overlay syncs the disk, so this trial is rare, and holds up no other jail. */
enum overlays { OVERLAYS_UNTRIED, OVERLAYS_WORK, OVERLAYS_FAIL };
static _Atomic enum overlays overlays;

static struct circumstances look(void) {
    struct circumstances now = {.machine = machine_read("/")};
    AUTO_FREE char *program = jail_kernel ? jail_kernel->find_program() : NULL;
    if (program && !os_stat(program, &now.program))
        now.program = (struct file_stamp){0};
    return now;
}

static bool is_unchanged(const struct circumstances *a, const struct circumstances *b) {
    return machine_equal(&a->machine, &b->machine) && a->program.inode == b->program.inode &&
           a->program.ctime_ns == b->program.ctime_ns && a->program.size == b->program.size;
}

static void explain(struct sandbox_status *status, struct diagnosis diagnosis, char *complaint) {
    AUTO_FREE char *quoted = utf8_printable(complaint ? text_trim(complaint) : "", UTF8_ONE_LINE);
    int length = (int)utf8_whole_size(quoted, SMALLER(strlen(quoted), MOST_QUOTED));
    if (length > 0)
        snprintf(status->cause, sizeof status->cause, "%s (%.*s)", diagnosis.cause, length, quoted);
    else
        text_store(status->cause, sizeof status->cause, diagnosis.cause);
    text_store(status->remedy, sizeof status->remedy, diagnosis.remedy);
}

/* False if the test could not even be set up. */
static bool try_kernel_jail(const char *state, const struct machine *machine,
                            struct sandbox_status *status) {
    struct error failure;
    status->available = canary_try(jail_kernel, state, false, false, &failure);
    if (!status->available && complaint_is_about_proc(failure.message))
        status->available = status->without_proc =
            canary_try(jail_kernel, state, true, false, &failure);

    if (status->available) {
        status->mechanism = jail_kernel->mechanism;
        status->landlock = jail_kernel->has_landlock && jail_kernel->has_landlock();
        status->shows_roots_files =
            jail_kernel->shows_roots_files && jail_kernel->shows_roots_files();
    } else if (failure.code == ERROR_NO_JAIL) {
        explain(status, jail_kernel->diagnose(failure.message, machine), failure.message);
    } else {
        explain(status, diagnose_untried(), failure.message);
        return false;
    }
    return true;
}

/* False if the answer says nothing of the jail itself. */
static bool probe(const char *state, const struct circumstances *now, struct sandbox_status *out) {
    AUTO_FREE char *real_state = os_real_path(state);
    *out = (struct sandbox_status){
        .mechanism = "none",
        .platform = machine_platform(&now->machine),
        .resource_control = backend_resource_control(state),
        .state_on_windows_drive =
            now->machine.wsl != WSL_NONE && real_state && machine_is_windows_drive("/", real_state),
    };
    if (!jail_kernel)
        explain(out, diagnose_windows(), NULL);
    else if (now->program.kind == FILE_NONE)
        explain(out, jail_kernel->diagnose(NULL, &now->machine), NULL);
    else
        return try_kernel_jail(state, &now->machine, out);
    return true;
}

struct sandbox_status sandbox_probe(const char *state) {
    LOCK_SCOPE(&cache.mutex);
    struct circumstances now = look();
    bool unchanged = is_unchanged(&now, &cache.circumstances);
    int64_t start = os_steady_ms();
    if (unchanged && start < cache.good_until_ms)
        return cache.status;

    /* A full disk must not pass for a broken jail, which could turn runs soft. */
    struct sandbox_status status;
    if (probe(state, &now, &status) || !unchanged || !cache.status.available)
        cache.status = status;
    cache.circumstances = now;
    if (!unchanged || overlays == OVERLAYS_FAIL)
        overlays = OVERLAYS_UNTRIED;
    /* Callers wait while a probe runs, so one that hangs is seldom repeated. */
    int64_t end = os_steady_ms();
    int64_t keep = cache.status.available ? KEEP_SUCCESS_MS : KEEP_FAILURE_MS;
    cache.good_until_ms = end + LARGER(keep, 10 * (end - start));
    return cache.status;
}

bool sandbox_has_overlays(const char *state, const struct policy *policy) {
    struct sandbox_status status = sandbox_probe(state);
    if (!policy->on[CONTROL_JAIL] || !status.available || !jail_kernel->has_overlays)
        return false;
    static pthread_mutex_t trying = PTHREAD_MUTEX_INITIALIZER;
    LOCK_SCOPE(&trying);
    enum overlays known = overlays;
    if (known != OVERLAYS_UNTRIED)
        return known == OVERLAYS_WORK;
    struct error none;
    bool work = canary_try(jail_kernel, state, status.without_proc, true, &none);
    overlays = work ? OVERLAYS_WORK : OVERLAYS_FAIL;
    return work;
}

void sandbox_probe_forget(void) {
    LOCK_SCOPE(&cache.mutex);
    cache.good_until_ms = 0;
    overlays = OVERLAYS_UNTRIED;
}

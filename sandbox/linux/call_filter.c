#include "sandbox/linux/call_filter.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* Ways to reshape the jail, and parts of the kernel that no build or test needs. Debuggers and
 * sanitizers need ptrace, which can't reach out of the jail's own processes. */
static const char *const refused[] = {
    "unshare",    "setns",           "mount",       "umount",       "umount2",
    "pivot_root", "chroot",          "add_key",     "keyctl",       "request_key",
    "syslog",     "uselib",          "acct",        "quotactl",     "modify_ldt",
    "move_pages", "migrate_pages",   "bpf",         "userfaultfd",  "open_by_handle_at",
    "kexec_load", "perf_event_open", "init_module", "finit_module", "delete_module",
};

/* A filter can't see what these are asked to do. Called missing, they make programs fall back on
 * older calls that it can judge. */
static const char *const missing[] = {
    "clone3",  "open_tree", "move_mount",    "fsopen",         "fsconfig",
    "fsmount", "fspick",    "mount_setattr", "io_uring_setup",
};

/* Returns libseccomp's failure, or 0. A call that this processor lacks is no failure. */
static int deny_all(scmp_filter_ctx filter, const char *const *names, size_t count, uint32_t why) {
    int failure = 0;
    for (size_t i = 0; failure == 0 && i < count; i++) {
        int call = seccomp_syscall_resolve_name(names[i]);
        if (call >= 0)
            failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(why), call, 0);
    }
    return failure;
}

static int deny_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition, uint32_t why) {
    return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(why), call, 1, &condition);
}

/* Above all AF_VSOCK, which no network namespace confines: under WSL it leads to Windows. */
static int deny_odd_sockets(scmp_filter_ctx filter) {
    int failure =
        deny_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0), EAFNOSUPPORT);
    for (unsigned family = AF_INET + 1; failure == 0 && family < AF_NETLINK; family++)
        if (family != AF_INET6)
            failure =
                deny_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, family, 0), EAFNOSUPPORT);
    return failure;
}

static bool add_rules(scmp_filter_ctx filter) {
    /* The kernel reads only the low half of a request. */
    struct scmp_arg_cmp types = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI);
    struct scmp_arg_cmp pastes = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCLINUX);
    struct scmp_arg_cmp new_user = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
    return deny_all(filter, refused, COUNT_OF(refused), EPERM) == 0 &&
           deny_all(filter, missing, COUNT_OF(missing), ENOSYS) == 0 &&
           deny_if(filter, SCMP_SYS(ioctl), types, EPERM) == 0 &&
           deny_if(filter, SCMP_SYS(ioctl), pastes, EPERM) == 0 &&
           deny_if(filter, SCMP_SYS(clone), new_user, EPERM) == 0 && deny_odd_sockets(filter) == 0;
}

/* Compiling takes longer than the rest of a jail's preparation, so it is done once. */
static struct buffer compiled;

static void compile(void) {
    AUTO_CLOSE int fd = memfd_create("guestroom", MFD_CLOEXEC);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    struct error unread;
    if (!filter || !add_rules(filter) || seccomp_export_bpf(filter, fd) != 0 || !os_seek(fd, 0) ||
        !file_read_fd(fd, "the filter", SIZE_MAX, &compiled, &unread))
        buffer_free(&compiled);
    seccomp_release(filter);
}

bool call_filter_write(int fd, struct error *err) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCK_SCOPE(&mutex);
    if (compiled.size == 0)
        compile();
    if (compiled.size == 0)
        return error_set(err, ERROR_NO_JAIL, "libseccomp could not build the jail's filter");
    return os_write_at(fd, compiled.data, compiled.size, 0) ||
           error_system(err, "cannot prepare the jail");
}

#include "sandbox/linux/call_filter.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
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

/* With the names that older and 32-bit systems have for them. */
static const char *const file_work[] = {
    "read",
    "write",
    "pread64",
    "pwrite64",
    "readv",
    "writev",
    "lseek",
    "_llseek",
    "copy_file_range",
    "open",
    "openat",
    "close",
    "dup",
    "getdents64",
    "fsync",
    "ftruncate",
    "ftruncate64",
    "stat",
    "stat64",
    "lstat",
    "fstat",
    "fstat64",
    "newfstatat",
    "fstatat64",
    "statx",
    "statfs",
    "statfs64",
    "mkdirat",
    "unlink",
    "unlinkat",
    "rename",
    "renameat",
    "renameat2",
    "linkat",
    "symlinkat",
    "readlinkat",
    "chmod",
    "fchmod",
    "fchmodat",
    "utimensat",
    "utimensat_time64",
};

static const char *const socket_work[] = {
    "read",       "write",       "close",           "bind",
    "connect",    "send",        "sendto",          "recv",
    "recvfrom",   "getsockname", "getsockopt",      "setsockopt",
    "poll",       "ppoll",       "ppoll_time64",    "select",
    "_newselect", "pselect6",    "pselect6_time64", "gettimeofday",
};

static const char *const any_work[] = {
    "mmap",
    "mmap2",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "brk",
    "futex",
    "futex_time64",
    "set_robust_list",
    "rseq",
    "sched_yield",
    "sched_getaffinity",
    "getpid",
    "gettid",
    "rt_sigprocmask",
    "rt_sigaction",
    "rt_sigreturn",
    "sigaltstack",
    "restart_syscall",
    "getrandom",
    "clock_gettime",
    "clock_gettime64",
    "nanosleep",
    "clock_nanosleep",
    "exit",
    "exit_group",
};

/* Returns libseccomp's failure, or 0. A call that this processor lacks is no failure. */
static int add_all(scmp_filter_ctx filter, const char *const *names, size_t count,
                   uint32_t action) {
    int failure = 0;
    for (size_t i = 0; failure == 0 && i < count; i++) {
        int call = seccomp_syscall_resolve_name(names[i]);
        if (call >= 0)
            failure = seccomp_rule_add(filter, action, call, 0);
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

static bool add_jail_rules(scmp_filter_ctx filter) {
    /* The kernel reads only the low half of a request. */
    struct scmp_arg_cmp types = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI);
    struct scmp_arg_cmp pastes = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCLINUX);
    struct scmp_arg_cmp new_user = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
    return add_all(filter, refused, COUNT_OF(refused), SCMP_ACT_ERRNO(EPERM)) == 0 &&
           add_all(filter, missing, COUNT_OF(missing), SCMP_ACT_ERRNO(ENOSYS)) == 0 &&
           deny_if(filter, SCMP_SYS(ioctl), types, EPERM) == 0 &&
           deny_if(filter, SCMP_SYS(ioctl), pastes, EPERM) == 0 &&
           deny_if(filter, SCMP_SYS(clone), new_user, EPERM) == 0 && deny_odd_sockets(filter) == 0;
}

static bool add_common_rules(scmp_filter_ctx filter) {
    struct scmp_arg_cmp thread = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD);
    return add_all(filter, any_work, COUNT_OF(any_work), SCMP_ACT_ALLOW) == 0 &&
           seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1, &thread) == 0;
}

static bool add_ipv4_only_rules(scmp_filter_ctx filter) {
    struct scmp_arg_cmp ipv4 = SCMP_A0(SCMP_CMP_EQ, AF_INET, 0);
    return add_common_rules(filter) &&
           add_all(filter, socket_work, COUNT_OF(socket_work), SCMP_ACT_ALLOW) == 0 &&
           seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1, &ipv4) == 0;
}

static bool add_files_only_rules(scmp_filter_ctx filter) {
    /* Later commands can have a signal sent to another process. */
    struct scmp_arg_cmp flags = SCMP_A1(SCMP_CMP_LE, F_GETFL, 0);
    struct scmp_arg_cmp copy = SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0);
    struct scmp_arg_cmp reflink = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, FICLONE);
    return add_common_rules(filter) &&
           add_all(filter, file_work, COUNT_OF(file_work), SCMP_ACT_ALLOW) == 0 &&
           seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1, &flags) == 0 &&
           seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1, &reflink) == 0 &&
           seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1, &copy) == 0;
}

static void compile(enum call_filter which, struct buffer *out) {
    static bool (*const add_rules[])(scmp_filter_ctx) = {[FILTER_JAIL] = add_jail_rules,
                                                         [FILTER_FILES_ONLY] = add_files_only_rules,
                                                         [FILTER_IPV4_ONLY] = add_ipv4_only_rules};
    bool for_jail = which == FILTER_JAIL;
    AUTO_CLOSE int fd = memfd_create("guestroom", MFD_CLOEXEC);
    /* A newer libc falls back on an older call if it finds one missing. */
    scmp_filter_ctx filter = seccomp_init(for_jail ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(ENOSYS));
    struct error unread;
    if (!filter || !add_rules[which](filter) || seccomp_export_bpf(filter, fd) != 0 ||
        !os_seek(fd, 0) || !file_read_fd(fd, "the filter", SIZE_MAX, out, &unread))
        buffer_free(out);
    seccomp_release(filter);
}

const struct buffer *call_filter_get(enum call_filter which, struct error *err) {
    /* Compiling takes longer than the rest of a jail's preparation, so it is done once. */
    static struct buffer compiled[FILTER_IPV4_ONLY + 1];
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCK_SCOPE(&mutex);
    if (compiled[which].size == 0)
        compile(which, &compiled[which]);
    if (compiled[which].size > 0)
        return &compiled[which];
    error_format(err, ERROR_NO_JAIL, "libseccomp could not build the jail's filter");
    return NULL;
}

bool call_filter_load(enum call_filter which, struct error *err) {
    const struct buffer *code = call_filter_get(which, err);
    if (!code)
        return false;
    struct sock_fprog program = {(unsigned short)(code->size / sizeof(struct sock_filter)),
                                 (void *)code->data};
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) ||
           error_system(err, "cannot use seccomp");
}

/* Starts the jailed program, waits for it, and ends whatever it leaves. */
#include "sandbox/helper/helper_internal.h"
#include "sandbox/process_tree/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    /* The host's owner, and the watchdog, come before a busy agent. */
    NICENESS = 5,
    /* Five seconds in all: a process that is stuck in the kernel can't be killed. */
    MOST_ROUNDS = 500,
    ROUND_NS = 10 * 1000 * 1000,
    SEGMENTS_EVERY_NS = 100 * 1000 * 1000,
};

/* Returns only if it fails. */
static void become_program(const struct plan *plan) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    environ = plan->variables;
    if (system_restrain_program(plan))
        execvp(plan->arguments[0], plan->arguments);
}

static void only_wake(int number) {
    (void)number;
}

pid_t program_start(const struct plan *plan) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = only_wake}, NULL);

    /* Closed by a start that works; else it carries errno. */
    int outcome[2];
    if (pipe(outcome) != 0)
        report_failure(REPORT_NO_PROGRAM, "cannot start", plan->arguments[0]);
    fcntl(outcome[0], F_SETFD, FD_CLOEXEC);
    fcntl(outcome[1], F_SETFD, FD_CLOEXEC);
    pid_t program = fork();
    if (program == 0) {
        become_program(plan);
        _exit(write(outcome[1], &errno, sizeof errno) > 0 ? EXIT_FAILURE : 127);
    }
    int cause = errno;
    close(outcome[1]);
    if (program < 0 || read(outcome[0], &cause, sizeof cause) > 0) {
        errno = cause;
        report_failure(REPORT_NO_PROGRAM, "cannot start", plan->arguments[0]);
    }
    close(outcome[0]);
    close(STDIN_FILENO);
    return program;
}

/* Sleeps until a child ends, the time is up, or the descriptors can be read; true in that case. */
static bool await_child(fd_set *descriptors, const struct timespec *most) {
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    return pselect(HELPER_SOCKET + 1, descriptors, NULL, NULL, most, &others) > 0;
}

/* A jail's segments outlive its processes, and can be seen only from inside. */
static void report_segments(void) {
    static uint64_t reported;
    uint64_t bytes = system_segment_bytes();
    if (bytes != reported)
        report_send((struct report){REPORT_SEGMENTS, .segment_bytes = bytes}, -1);
    reported = bytes;
}

int program_await(pid_t program) {
    bool is_inside = getpid() == 1;
    const struct timespec *pause =
        is_inside ? &(struct timespec){.tv_nsec = SEGMENTS_EVERY_NS} : NULL;
    for (;;) {
        int status;
        pid_t child = waitpid(-1, &status, WNOHANG);
        if (child == program)
            return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);

        fd_set link;
        FD_ZERO(&link);
        FD_SET(HELPER_SOCKET, &link);
        /* More orphans may be waiting; a stream of them must not drown out the socket. */
        if (await_child(&link, child > 0 ? &(struct timespec){0} : pause))
            return 128 + SIGKILL;
        if (is_inside && child <= 0)
            report_segments();
    }
}

/* Returns whether any child is left. */
static bool reap_children(void) {
    pid_t child;
    while ((child = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return child == 0;
}

void program_end_descendants(pid_t program, const char *mark) {
    /* One blow for all that stayed in the group: those can't outrun it by forking. */
    kill(-program, SIGKILL);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool has_children = reap_children();
        AUTO_PROCESS_TREE struct process_tree tree = process_tree_list(getpid(), mark, SIZE_MAX);
        if (!has_children && tree.count == 0)
            return;
        for (size_t i = 0; i < tree.count; i++) {
            kill(-tree.members[i], SIGKILL);
            kill(tree.members[i], SIGKILL);
        }
        await_child(NULL, &(struct timespec){.tv_nsec = ROUND_NS});
    }
}

#include "base/os/posix/spawn.h"

#include "base/memory.h"
#include "base/os/posix/descriptor.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#ifdef __APPLE__
extern char **environ;
#else
#define POSIX_SPAWN_CLOEXEC_DEFAULT 0
#endif

static void init_attributes(posix_spawnattr_t *attributes, int flags, const sigset_t *to_default) {
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, to_default);
    posix_spawnattr_setflags(attributes,
                             (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
}

bool os_spawn(const char *program, char *const *arguments, char *const *environment,
              const int *descriptors, size_t count, pid_t *out) {
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    init_attributes(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_CLOEXEC_DEFAULT, &all);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);

    /* Each is first copied out of the way, or one could land on another that is yet to move. */
    AUTO_FREE int *copies = memory_resize(NULL, count, sizeof *copies);
    int failure = 0;
    for (size_t i = 0; i < count; i++) {
        copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, (int)count);
        if (failure == 0)
            failure = copies[i] < 0 ? errno
                                    : posix_spawn_file_actions_adddup2(&actions, copies[i], (int)i);
    }
    if (failure == 0)
        failure = posix_spawn(out, program, &actions, &attributes, arguments, environment);

    for (size_t i = 0; i < count; i++)
        os_close(&copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0;
}

int os_reap(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool sets_same_name(const struct string_list *variables, const char *variable) {
    for (size_t i = 0; i < variables->count; i++)
        if (strncmp(variables->items[i], variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

bool process_run_foreground(char *const *arguments, const struct string_list *variables,
                            int *exit_code, struct error *err) {
    AUTO_STRINGS struct string_list environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!sets_same_name(variables, *variable))
            string_list_add(&environment, *variable);
    string_list_add_all(&environment, variables);

    sigset_t to_default;
    sigemptyset(&to_default);
    sigaddset(&to_default, SIGPIPE);
    sigaddset(&to_default, SIGINT);
    sigaddset(&to_default, SIGQUIT);
    posix_spawnattr_t attributes;
    init_attributes(&attributes, 0, &to_default);

    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction on_interrupt;
    struct sigaction on_quit;
    sigaction(SIGINT, &ignore, &on_interrupt);
    sigaction(SIGQUIT, &ignore, &on_quit);
    pid_t child;
    int failure =
        posix_spawnp(&child, arguments[0], NULL, &attributes, arguments, environment.items);
    if (failure == 0)
        *exit_code = os_reap(child);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGQUIT, &on_quit, NULL);
    posix_spawnattr_destroy(&attributes);

    if (failure == ENOENT)
        return error_set(err, ERROR_NOT_FOUND, "there is no command %s; check its name and PATH",
                         arguments[0]);
    errno = failure;
    return failure == 0 || error_system(err, "cannot start %s", arguments[0]);
}

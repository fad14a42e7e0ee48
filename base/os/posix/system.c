#include "base/os/system.h"

#include "base/memory.h"
#include "base/os/environment.h"
#include "base/os/interrupts_internal.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

const char *os_name(void) {
#ifdef __APPLE__
    return "macos";
#else
    return "linux";
#endif
}

void os_start(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    signal(SIGPIPE, SIG_IGN);
    /* An inherited SIG_IGN would hide our children's exit codes. */
    signal(SIGCHLD, SIG_DFL);
}

static int64_t clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t os_now_ms(void) {
    return clock_ms(CLOCK_REALTIME);
}

int64_t os_steady_ms(void) {
    return clock_ms(CLOCK_MONOTONIC);
}

void os_sleep_ms(int64_t duration) {
    struct timespec left = {.tv_sec = duration / 1000, .tv_nsec = duration % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void os_random(void *bytes, size_t size) {
    enum { MOST_AT_ONCE = 256 };
    for (size_t done = 0; done < size; done += MOST_AT_ONCE)
        if (getentropy((char *)bytes + done, SMALLER(size - done, MOST_AT_ONCE)) != 0)
            abort();
}

unsigned os_cpu_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

const char *os_env(const char *name) {
    const char *value = getenv(name);
    return text_is_empty(value) ? NULL : value;
}

char *environment_take(const char *name) {
    char *value = (char *)os_env(name);
    char *copy = text_copy(value);
    if (value) {
        memory_wipe(value, strlen(value));
        unsetenv(name);
    }
    return copy;
}

char *os_user_home(void) {
    if (os_env("HOME"))
        return text_copy(os_env("HOME"));
    struct passwd entry;
    struct passwd *found = NULL;
    char storage[4096];
    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &found);
    return found ? text_copy(found->pw_dir) : NULL;
}

char *os_default_state_folder(void) {
    bool macos = text_equal(os_name(), "macos");
    if (!macos && os_env("XDG_STATE_HOME"))
        return text_format("%s/guestroom", os_env("XDG_STATE_HOME"));
    char *home = os_user_home();
    const char *parent = macos ? "Library/Application Support" : ".local/state";
    char *folder = home ? text_format("%s/%s/guestroom", home, parent) : NULL;
    free(home);
    return folder;
}

char *os_current_folder(void) {
    return getcwd(NULL, 0);
}

char *os_host_name(void) {
    char name[256] = "";
    return gethostname(name, sizeof name - 1) == 0 ? text_copy(name) : NULL;
}

char *os_own_program(void) {
    /* This name leads to the running program even after an upgrade has replaced its file. */
    char program[PATH_MAX] = "/proc/self/exe";
#ifdef __APPLE__
    _NSGetExecutablePath(program, &(uint32_t){sizeof program});
#endif
    return text_copy(program);
}

static void count_interrupt(int number) {
    (void)number;
    process_interrupts++;
}

void os_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = count_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void os_raise_file_limit(void) {
    /* macOS refuses more than this, whatever its hard limit says. */
    const rlim_t enough = 10240;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < enough) {
        limit.rlim_cur = SMALLER(limit.rlim_max, enough);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void os_trim_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

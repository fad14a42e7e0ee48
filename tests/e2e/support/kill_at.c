/* Preloaded, it kills a program just before its Nth rename or removal. N is in KILL_AT. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *count_then_find(const char *name) {
    static _Atomic long calls;
    const char *last = getenv("KILL_AT");
    if (last && ++calls == strtol(last, NULL, 10))
        raise(SIGKILL);
    return dlsym(RTLD_NEXT, name);
}

#define REAL(name) ((__typeof__(&(name)))count_then_find(#name))

int rename(const char *old, const char *new) {
    return REAL(rename)(old, new);
}

int renameat(int oldfd, const char *old, int newfd, const char *new) {
    return REAL(renameat)(oldfd, old, newfd, new);
}

int unlink(const char *name) {
    return REAL(unlink)(name);
}

int unlinkat(int fd, const char *name, int flag) {
    return REAL(unlinkat)(fd, name, flag);
}

/* Preloaded, it kills a program just before its Nth rename or removal. N is in KILL_AT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

static void *count_then_find(const char *name) {
    static _Atomic long calls;
    const char *last = getenv("KILL_AT");
    if (last && ++calls == strtol(last, NULL, 10))
        raise(SIGKILL);
    return dlsym(RTLD_NEXT, name);
}

#define WRAP(name, parameters, arguments)                                                          \
    int name parameters;                                                                           \
    int name parameters {                                                                          \
        return ((__typeof__(&name))count_then_find(#name))arguments;                               \
    }

WRAP(rename, (const char *from, const char *to), (from, to))
WRAP(renameat, (int at, const char *from, int to_at, const char *to), (at, from, to_at, to))
WRAP(unlink, (const char *path), (path))
WRAP(unlinkat, (int at, const char *path, int flags), (at, path, flags))

#include "base/os/library.h"

#include <dlfcn.h>
#include <string.h>

void *library_load(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

library_function *library_find(void *library, const char *name) {
    void *address = dlsym(library, name);
    library_function *function = NULL;
    /* ISO C has no such cast. */
    memcpy((void *)&function, (void *)&address, sizeof function);
    return function;
}

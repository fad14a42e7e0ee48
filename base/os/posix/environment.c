#include "base/os/environment.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *environment_take(const char *name) {
    char *value = (char *)os_env(name);
    char *copy = text_copy(value);
    if (value) {
        memory_wipe(value, strlen(value));
        unsetenv(name);
    }
    return copy;
}

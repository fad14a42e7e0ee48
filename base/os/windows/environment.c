#include "base/os/environment.h"

#include "base/os/system.h"
#include "base/os/windows/win32.h"
#include "base/text.h"

char *environment_take(const char *name) {
    char *copy = text_copy(os_env(name));
    SetEnvironmentVariableA(name, NULL);
    return copy;
}

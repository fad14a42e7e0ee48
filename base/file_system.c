#include "base/file_system.h"

#include "base/os/system.h"
#include "base/text.h"

#include <string.h>

static bool on_windows(void) {
    return text_equal(os_name(), "windows");
}

bool file_modes_are_kept(void) {
    return !on_windows();
}

bool path_is_absolute(const char *path) {
    return path && (*path == '/' || (on_windows() && *path && path[1] == ':'));
}

char *path_with_slashes(const char *typed) {
    char *path = text_copy(typed);
    for (char *at = path; on_windows() && (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

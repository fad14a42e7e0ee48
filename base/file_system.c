#include "base/file_system.h"

#include "base/os_system.h"
#include "base/text.h"
#include "base/windows_text.h"

static bool on_windows(void) {
    return text_equal(os_name(), "windows");
}

const char *file_name_problem(const char *name) {
    return on_windows() ? windows_name_problem(name) : NULL;
}

bool file_modes_are_kept(void) {
    return !on_windows();
}

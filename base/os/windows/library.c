#include "base/os/library.h"

#include "base/os/windows/win32.h"

void *library_load(const char *name) {
    AUTO_FREE wchar_t *wide = wide_text(name);
    /* Beside the program or in the system's folder, and never in the current one. */
    return wide ? LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) : NULL;
}

library_function *library_find(void *library, const char *name) {
    return (library_function *)GetProcAddress(library, name);
}

#include "cli/terminal/input/posix/libedit.h"

#include "base/memory.h"
#include "base/os/library.h"

struct libedit libedit;

bool libedit_load(void) {
    /* Debian's name, its makers' own, and macOS's. */
    static const char *const names[] = {"libedit.so.2", "libedit.so.0", "/usr/lib/libedit.3.dylib"};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(names); i++)
        library = library_load(names[i]);
#define FIND(name) &&(libedit.name = (__typeof__(libedit.name))library_find(library, #name))
    return library LIBEDIT_FUNCTIONS(FIND);
}

/* base/os/windows/process/spawn.h: finds a program and makes a process of it. */
#pragma once

#include "base/os/windows/win32.h"
#include "base/string_list.h"

/* As a shell would find it, but never in the current folder unless `name` says so. NULL if it is
 * nowhere. `search_path` may be NULL. */
char *spawn_find(const char *name, const char *search_path);

enum { STREAM_COUNT = 3 };

struct spawn {
    /* The first is the full path of an .exe, a .cmd or a .bat. */
    const struct string_list *arguments;
    const struct string_list *environment;
    /* NULL for ours. */
    const char *folder;
    /* Inheritable handles for its input, output and errors, and then all that it inherits. NULL
     * for ours. */
    HANDLE *streams;
    DWORD flags;
};

/* The caller closes the two handles in *out. */
MUST_CHECK bool spawn_start(const struct spawn *spawn, PROCESS_INFORMATION *out, struct error *err);

/* base/file_system.h: where Windows' files differ in ways that portable code has to mind. */
#pragma once

#include <stdbool.h>

/* False on Windows, where every file reads as 0644 or 0444 whatever it was given. */
bool file_modes_are_kept(void);

/* False for NULL. */
bool path_is_absolute(const char *path);

/* A copy of a path as a person typed it, in our own form: on Windows, '/' for each '\'. */
char *path_with_slashes(const char *typed);

/* base/file_system.h: what this system's files cannot do that a Linux project may ask of them. */
#pragma once

#include <stdbool.h>

/* Why no file here can have this name, which is one part of a path: a static phrase that follows
 * the name, such as "is a device's name on Windows". NULL if it can. */
const char *file_name_problem(const char *name);

/* False on Windows, where every file reads as 0644 or 0444 whatever it was given. */
bool file_modes_are_kept(void);

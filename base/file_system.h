/* base/file_system.h: what this system's files cannot do that a Linux project may ask of them. */
#pragma once

#include <stdbool.h>

/* False on Windows, where every file reads as 0644 or 0444 whatever it was given. */
bool file_modes_are_kept(void);

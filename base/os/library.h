/* base/os/library.h: shared libraries that are loaded only when they are needed. */
#pragma once

typedef void library_function(void);

/* By its path, or by a name that the system looks for. NULL if it can't be loaded. It stays. */
void *library_load(const char *name);
/* NULL if it has none of that name. */
library_function *library_find(void *library, const char *name);

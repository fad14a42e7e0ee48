/* base/os/environment.h: secrets that came in the environment. */
#pragma once

/* Gives a copy of the variable, or NULL if it is unset or empty, and wipes it, so that no child
 * inherits it and no process list shows it. Call it before there is a second thread. */
char *environment_take(const char *name);

/* client/run/setup_key.h: tells a host when a project's setup must run again. */
#pragma once

#include "client/run/mirror.h"

/* A hash of the workspace's lock files, and of the project's scripts that `command` names. */
char *setup_key_make(const struct mirror *mirror, const char *command);

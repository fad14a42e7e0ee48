/* client/run/setup_inputs.h: tells a host when a project's setup must run again. */
#pragma once

#include "base/json.h"
#include "client/run/mirror.h"

/* The path and hash of each of the workspace's lock files, and of the scripts that `command`
 * names. */
json_t *setup_inputs_list(const struct mirror *mirror, const char *command);

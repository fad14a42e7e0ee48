/* cli/host/pool.h: the command `pool`, and how it and `status` show what roster_describe gives. */
#pragma once

#include "base/json.h"
#include "cli/command.h"

extern const struct command pool_command;

/* The rest of a line. */
void host_print_pool_url(const json_t *pool);
void host_print_pool_hosts(const json_t *pool, size_t indent);

/* cli/peer/isolation.h: an isolation report, in the words that a peer reads. */
#pragma once

#include "base/json.h"

/* Anything that is not plainly "kernel" counts as soft. */
bool isolation_is_kernel(const json_t *isolation);
/* "kernel isolation (bubblewrap), hardened: network off, web search off, shell off" */
char *isolation_phrase(const json_t *isolation);
void isolation_warn_if_soft(const json_t *isolation, const char *host_name);

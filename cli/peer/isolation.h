/* cli/peer/isolation.h: an isolation report, in the words that a peer reads. */
#pragma once

#include "client/remote/isolation_info.h"

/* Anything that is not plainly "kernel" counts as soft. */
bool isolation_is_kernel(const struct isolation_info *isolation);
/* "kernel isolation (bubblewrap), hardened: network off, web search off, shell off" */
char *isolation_phrase(const struct isolation_info *isolation);
char *isolation_soft_warning(const char *host_name);
void isolation_warn_if_soft(const struct isolation_info *isolation, const char *host_name);

/* sandbox/freeze.h: stops every process of a jail by signal, which needs no cgroup. */
#pragma once

#include "sandbox/process_tree/process_tree.h"

/* Returns true once every thread below `head` is seen to be stopped. `stopped` gets those that
 * were running, parents first, and SIGCONT lets each go on. */
bool freeze_descendants(pid_t head, struct process_tree *stopped);
/* False if one of them has since been killed or woken. */
bool freeze_holds(const struct process_tree *stopped);

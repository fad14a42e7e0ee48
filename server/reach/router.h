/* server/reach/router.h: keeps a port of the home router forwarded to the peers' listener. */
#pragma once

#include "server/reach/way.h"

/* Returns once the task is stopping and the port is given back, or if it can never work. */
void router_keep_open(struct way_task *task);

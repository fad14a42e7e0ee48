/* server/reach/tunnel.h: keeps a reverse tunnel up with the user's own `ssh`. */
#pragma once

#include "server/reach/way.h"

/* Returns once the task is stopping and ssh has ended, or if it can never work. */
void tunnel_keep_open(struct way_task *task);

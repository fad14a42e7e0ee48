/* server/reach/tether.h: starts a program that can't outlive this one, however this one ends. */
#pragma once

#include "base/os/process.h"

/* As process_start. Close *tether, unless it stays -1, once the process is freed. */
MUST_CHECK bool tether_start(struct process *process, const struct process_spec *spec, int *tether,
                             struct error *err);

/* sandbox/bounds.h: holds the processes of one jail to the limits on memory and on their number. */
#pragma once

#include "sandbox/jail.h"

#include <sys/types.h>

struct bounds;

/* Before the program starts. It will descend from `head`; `mark` is borrowed, for family_list. */
struct bounds *bounds_begin(const struct jail_spec *spec, pid_t head, const char *mark);
MUST_CHECK bool bounds_check(const struct bounds *bounds, struct error *err);
/* Accepts NULL. */
void bounds_end(struct bounds *bounds);

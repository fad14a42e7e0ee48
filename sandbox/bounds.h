/* sandbox/bounds.h: holds the processes of one jail to the limits on memory, on their number, and
 * on the disk that their unlinked files take. */
#pragma once

#include "sandbox/jail.h"

#include <sys/types.h>

struct bounds;

/* Before the program starts. It will descend from `head`; `mark` is borrowed, for
 * process_tree_list. */
struct bounds *bounds_begin(const struct jail_spec *spec, pid_t head, const char *mark,
                            bool has_own_segments);
/* The jail's helper, from which all of the program's processes descend. */
pid_t bounds_helper(const struct bounds *bounds);
/* `segment_bytes` is what a jail with System V segments of its own has in them, and `named_bytes`
 * what the watchdog last found on disk. */
MUST_CHECK bool bounds_check(struct bounds *bounds, uint64_t segment_bytes, uint64_t named_bytes,
                             struct error *err);
/* Accepts NULL. */
void bounds_end(struct bounds *bounds);

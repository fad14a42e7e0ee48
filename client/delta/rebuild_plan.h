/* client/delta/rebuild_plan.h: finds the files to send that the host can make from what it has:
 * those that were moved, copied or given another mode, and large ones that changed. */
#pragma once

#include "client/remote/remote.h"
#include "client/run/mirror.h"
#include "transfer/archive/bundle.h"
#include "transfer/archive/delta.h"

struct rebuild_plan {
    const struct dir *top;
    struct listing *files;
    /* They borrow their paths from the listing and the mirror. */
    struct rebuild *rebuilds;
    size_t count;
    /* The host's, in frames, for those that differ. */
    struct buffer signatures;
};

/* Marks them in `files`. Only a large file that changed costs a request. */
MUST_CHECK bool rebuild_plan_make(const struct remote *remote, const struct mirror *mirror,
                                  struct listing *files, struct rebuild_plan *out,
                                  struct error *err);
/* Writes a whole compact delta, with the other files too. */
MUST_CHECK bool rebuild_plan_write(const struct rebuild_plan *plan,
                                   const struct string_list *deletions, struct packing packing,
                                   const struct writer *to, struct error *err);
/* Takes the marks off again. */
void rebuild_plan_free(struct rebuild_plan *plan);

/* transfer/workspace/unpack.h: puts an archive's members into a workspace, or refuses them.
 * One thread makes every decision, in the archive's order, by the catalog and not by the disk. */
#pragma once

#include "transfer/workspace/rebuilds.h"
#include "transfer/workspace/staging.h"

enum unpack_mode {
    /* Files keep their times, and an archive that contradicts itself is refused. */
    UNPACK_PROJECT,
    /* Files get the present time, so that builds see them as new, and replace what is in the way.
     */
    UNPACK_DELTA,
};

struct unpack_spec {
    const struct dir *top;
    const struct reader *archive;
    enum unpack_mode mode;
    const struct limits *limits;
    /* If not NULL, only the catalog and the pack change, and this gets what the tree is due. */
    struct staging *staging;
    /* For a compact delta, and else NULL. */
    const struct rebuilds *rebuilds;
};

MUST_CHECK bool unpack(struct workspace *workspace, const struct unpack_spec *spec,
                       struct error *err);

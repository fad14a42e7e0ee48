/* transfer/workspace/copy/copy.h: makes a workspace from another, as that was last saved. */
#pragma once

#include "transfer/workspace/workspace.h"

struct copy_spec {
    const char *source;
    /* A workspace with a shared tree, which may be the source, or NULL. Each of its files that is
     * just what the copy needs is linked. */
    const char *donor;
    /* No run is changing the source's tree, so what only that holds is copied too. */
    bool source_is_idle;
    /* The disk has reflinks. */
    bool reflinks;
    const struct limits *limits;
};

struct copy_result {
    /* What its base and its shared files take. */
    uint64_t shared_bytes;
    /* It lacks some of what the source's tree holds and the peer does not. */
    bool is_partial;
};

/* `workspace` is new. Its owner has given it a base, or marked its tree as shared, or neither. */
MUST_CHECK bool workspace_copy(struct workspace *workspace, const struct copy_spec *spec,
                               struct copy_result *out, struct error *err);

/* Gives a shared tree files of its own, saves it, and takes its mark away. */
MUST_CHECK bool workspace_unshare(struct workspace *workspace, const struct limits *limits,
                                  struct error *err);

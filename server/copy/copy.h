/* server/copy/copy.h: gives a peer a new workspace with the files of one that it has.
 *
 * A small one is copied whole. A large one shares the source's pack. Its tree is made of reflinks
 * where the disk has them, else of hard links where jails can have overlays, else of new files. */
#pragma once

#include "server/run/run.h"

struct copy_request {
    const char *source;
    /* The source's, or 0 for any. */
    int64_t version;
    /* No hard links are wanted, unless the workspace is huge. */
    bool own_files;
    /* Without ignored files, the home and git history. */
    bool project_only;
};

MUST_CHECK bool copy_make(struct service *service, const struct peer *peer,
                          const struct limits *limits, struct copy_request asked,
                          struct lease **out, struct error *err);

/* Whether it is worth an overlay to spare the run a copy of its tree, and its jail can have one. */
bool copy_prefers_overlay(const struct run *run);

/* Within a change: gives a shared tree files of its own, so that jails get it without an overlay.
 * After a failure the change must not be ended. */
MUST_CHECK bool copy_unshare(struct lease *lease, const struct limits *limits, struct error *err);
/* The same, if the run's jail can have no overlay. */
MUST_CHECK bool copy_prepare_run(struct run *run, struct error *err);

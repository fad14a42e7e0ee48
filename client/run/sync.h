/* client/run/sync.h: makes a workspace on the host hold what a survey found. */
#pragma once

#include "client/remote/remote.h"
#include "client/select/survey.h"
#include "transfer/edits/edits.h"

struct sync {
    struct remote *remote;
    struct mirror *mirror;
    struct survey *survey;
    /* Edits that the workspace holds and must keep, or NULL. */
    const struct edits *unapplied;
    /* The host's, as GET /v1/host gives them. */
    const json_t *limits;
    /* Then compressing would only cost time. */
    bool host_is_local;

    /* What was done. `bytes` went over the wire. */
    uint64_t files;
    uint64_t deleted;
    uint64_t bytes;
};

/* One try: all of the project if the mirror's version is 0, else what differs, if anything does.
 * The mirror changes only on success, and is not saved. */
MUST_CHECK bool sync_project(struct sync *upload, struct error *err);

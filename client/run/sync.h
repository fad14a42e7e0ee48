/* client/run/sync.h: makes a slot's workspace hold what a survey found. */
#pragma once

#include "client/remote/host_info.h"
#include "client/run/slot.h"

struct sync {
    struct remote *remote;
    const struct host_info *host_info;
    struct slot *slot;
    struct survey *survey;

    /* What was done. `bytes` went over the wire. */
    uint64_t files;
    uint64_t deleted;
    uint64_t bytes;
};

/* One try: all of the project if the mirror's version is 0, else what differs, if anything does.
 * Then the unapplied edits, if the workspace lacks them. The mirror changes only with what
 * arrived, and is not saved. */
MUST_CHECK bool sync_project(struct sync *upload, struct error *err);

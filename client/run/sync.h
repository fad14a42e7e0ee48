/* client/run/sync.h: makes a slot's workspace hold what a survey found. */
#pragma once

#include "client/remote/host_info.h"
#include "client/run/slot.h"

struct sync {
    struct remote *remote;
    const struct host_info *host_info;
    struct slot *slot;
    struct survey *survey;
    /* Nothing is left for the run's request to carry or confirm, since that has failed once. */
    bool is_stepwise;

    /* A small delta that was not sent, and that the run's request must carry. */
    struct buffer delta;
    /* What was done. `bytes` went over the wire. */
    uint64_t files;
    uint64_t deleted;
    uint64_t bytes;
};

/* One try: all of the project if the mirror's version is 0, else what differs, if anything does.
 * Then the unapplied edits, if the workspace lacks them. The mirror changes only with what
 * arrived or is promised, and is not saved. */
MUST_CHECK bool sync_project(struct sync *upload, struct error *err);

/* Whether the run's request may carry a delta, and have the host confirm its git history. */
bool sync_may_use_request(const struct sync *upload);
/* Gives up a delta that was waiting or refused, and loads the mirror as it is without. */
MUST_CHECK bool sync_drop_delta(struct sync *upload, struct error *err);

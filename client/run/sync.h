/* client/run/sync.h: makes a conversation's workspace hold what a survey found. */
#pragma once

#include "client/remote/host_info.h"
#include "client/remote/remote.h"

struct sync {
    struct remote *remote;
    const struct host_info *host_info;
    struct client_conversation *conversation;
    struct survey *survey;

    /* What was done. `bytes` went over the wire. */
    uint64_t files;
    uint64_t deleted;
    uint64_t bytes;
};

/* One try: all of the project if the mirror's version is 0, else what differs, if anything does.
 * The mirror changes only on success, and is not saved. */
MUST_CHECK bool sync_project(struct sync *upload, struct error *err);

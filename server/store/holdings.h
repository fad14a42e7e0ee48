/* server/store/holdings.h: how many bytes the host keeps for each peer. */
#pragma once

#include "server/store/store.h"

struct holding {
    int64_t peer_id;
    uint64_t workspaces;
    /* Results, by whether the peer has had their edits. */
    uint64_t fetched;
    uint64_t unfetched;
};

/* A new array, with one for every peer. */
MUST_CHECK bool holdings_list(struct store *store, struct holding **out, size_t *count,
                              struct error *err);

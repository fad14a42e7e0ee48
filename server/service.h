/* server/service.h: what the threads of a running host share. */
#pragma once

#include "server/store/store.h"

#include <stdatomic.h>

struct service {
    struct store *store;
    /* The state folder. */
    const char *state;
    struct queue *queue;
    struct leases *leases;
    int64_t started_ms;

    /* Copies of what the store says, at most a moment old, for code that asks very often. */
    _Atomic int64_t revision;
    _Atomic int64_t idle_ms;

    /* The host is shutting down: first it takes no new work, then it ends what is left. */
    atomic_bool draining;
    atomic_bool stopping;
};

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
    struct way_manager *ways;
    struct standbys *standbys;
    int64_t started_ms;
    /* Of the key that it presents, as do the other hosts of its pool. */
    const char *pin;
    /* NULL outside a pool. */
    struct monitor *monitor;
    /* Other hosts' event streams that pass through this one. They do not hold up a drain. */
    atomic_size_t streams_passed_on;

    /* The revision that the queue was last held to. */
    _Atomic int64_t revision;
    /* How long a caller may stall, or 0 for ever. Each piece of a body needs it, so it is kept
     * here, where it costs no lock. */
    _Atomic int64_t idle_ms;

    /* The host is shutting down: first it takes no new work, then it ends what is left. */
    atomic_bool draining;
    atomic_bool stopping;
};

/* Refuses new work once the host is draining. */
MUST_CHECK bool service_check_open(const struct service *service, struct error *err);

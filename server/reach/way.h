/* server/reach/way.h: what passes between the manager and the thread that keeps one way open. */
#pragma once

#include "policy/host_rule.h"
#include "server/reach/way_state.h"

#include <stdatomic.h>

struct way_task {
    /* These stay as they are while the thread runs. */
    char *setting;
    /* Where the way is to lead. */
    struct authority listener;
    const char *pin;

    atomic_bool stopping;
    /* The manager has seen a request pass through it. */
    atomic_bool was_used;

    pthread_mutex_t mutex;
    struct way_state state;
};

struct way_state way_state_of(struct way_task *task);
void way_set_url(struct way_task *task, const char *host, uint16_t port);
/* `address` is the IP address that peers call, and `how` a sentence on how that is known. */
void way_succeed(struct way_task *task, const char *address, const char *how);
/* Both are whole sentences. */
void way_fail(struct way_task *task, const char *remedy, const char *format, ...) PRINTF_LIKE(3);
/* False as soon as the way is to be closed. */
bool way_pause(const struct way_task *task, int64_t duration_ms);

/* client/session/side_thread.h: a thread that calls a host now and then beside a session's turns,
 * until it is stopped. The user's interrupts do not reach it. */
#pragma once

#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>

struct side_thread {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopping;
    bool is_stopping;
    /* When its call is broken off, or 0. */
    _Atomic int64_t give_up_ms;
    /* For the thread to pass to os_bind_interrupts. */
    atomic_int interrupts;
};

/* `side` starts zeroed. After a failure, it needs no stop. */
MUST_CHECK bool side_thread_start(struct side_thread *side, void *(*run)(void *), void *context,
                                  struct error *err);
/* Waits for the thread to end. A call that is going on is broken off after `patience_ms`. */
void side_thread_stop(struct side_thread *side, int64_t patience_ms);

/* For the thread itself. False once it is to stop. */
bool side_thread_pause(struct side_thread *side, int64_t duration_ms);
/* The `tick` of its calls, whose context is the side thread. */
void side_thread_tick(void *context, uint64_t received);

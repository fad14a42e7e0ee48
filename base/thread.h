/* base/thread.h: what plain pthreads leaves awkward. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdint.h>

/* With the same stack size on every platform. Detached if `out` is NULL. */
MUST_CHECK bool thread_start(void *(*run)(void *), void *context, pthread_t *out,
                             struct error *err);

/* Waits for a signal or until the time is up, and returns false in the second case. */
bool thread_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t duration);

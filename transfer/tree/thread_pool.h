/* transfer/tree/thread_pool.h: threads that all run one function, as many as file work can keep
 * busy. */
#pragma once

#include <pthread.h>
#include <stddef.h>

enum { THREAD_POOL_MOST = 8 };

/* A zeroed pool has no threads. */
struct thread_pool {
    pthread_t threads[THREAD_POOL_MOST];
    size_t count;
};

/* Starts one thread for each core but `cores_taken`. If the system refuses there are fewer, even
 * none, so the caller must be able to do the work itself. */
void thread_pool_start(struct thread_pool *pool, size_t cores_taken, void *(*work)(void *),
                       void *context);
void thread_pool_join(struct thread_pool *pool);

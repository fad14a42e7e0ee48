/* transfer/tree/thread_pool.h: threads that all run one function, as many as file work can keep
 * busy. */
#pragma once

#include <pthread.h>
#include <stddef.h>

enum { CREW_MOST = 8 };

/* A zeroed crew has no threads. */
struct crew {
    pthread_t threads[CREW_MOST];
    size_t count;
};

/* Starts one thread for each core but `cores_taken`. If the system refuses there are fewer, even
 * none, so the caller must be able to do the work itself. */
void crew_start(struct crew *crew, size_t cores_taken, void *(*work)(void *), void *context);
void crew_join(struct crew *crew);

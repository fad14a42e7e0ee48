#include "transfer/tree/thread_pool.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/thread.h"

void thread_pool_start(struct thread_pool *pool, size_t cores_taken, void *(*work)(void *),
                       void *context) {
    size_t cores = os_cpu_count();
    struct error refusal;
    while (pool->count + cores_taken < SMALLER(cores, THREAD_POOL_MOST) &&
           thread_start(work, context, &pool->threads[pool->count], &refusal))
        pool->count++;
}

void thread_pool_join(struct thread_pool *pool) {
    while (pool->count > 0)
        pthread_join(pool->threads[--pool->count], NULL);
}

#include "transfer/tree/thread_pool.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/thread.h"

void crew_start(struct crew *crew, size_t cores_taken, void *(*work)(void *), void *context) {
    size_t cores = os_cpu_count();
    struct error refusal;
    while (crew->count + cores_taken < SMALLER(cores, CREW_MOST) &&
           thread_start(work, context, &crew->threads[crew->count], &refusal))
        crew->count++;
}

void crew_join(struct crew *crew) {
    while (crew->count > 0)
        pthread_join(crew->threads[--crew->count], NULL);
}

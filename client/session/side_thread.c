#include "client/session/side_thread.h"

#include "base/os/system.h"

static void destroy(struct side_thread *side) {
    pthread_cond_destroy(&side->stopping);
    pthread_mutex_destroy(&side->mutex);
}

bool side_thread_start(struct side_thread *side, void *(*run)(void *), void *context,
                       struct error *err) {
    pthread_mutex_init(&side->mutex, NULL);
    pthread_cond_init(&side->stopping, NULL);
    if (thread_start(run, context, &side->thread, err))
        return true;
    destroy(side);
    return false;
}

void side_thread_stop(struct side_thread *side, int64_t patience_ms) {
    pthread_mutex_lock(&side->mutex);
    side->is_stopping = true;
    if (patience_ms > 0)
        side->give_up_ms = os_steady_ms() + patience_ms;
    else
        side->interrupts++;
    pthread_cond_signal(&side->stopping);
    pthread_mutex_unlock(&side->mutex);
    pthread_join(side->thread, NULL);
    destroy(side);
}

bool side_thread_pause(struct side_thread *side, int64_t duration_ms) {
    LOCK_SCOPE(&side->mutex);
    if (!side->is_stopping)
        thread_wait_ms(&side->stopping, &side->mutex, duration_ms);
    return !side->is_stopping;
}

void side_thread_tick(void *context, uint64_t received) {
    (void)received;
    struct side_thread *side = context;
    if (side->give_up_ms && os_steady_ms() > side->give_up_ms)
        side->interrupts++;
}

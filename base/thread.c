#include "base/thread.h"

#include "base/os/system.h"

#include <errno.h>
#include <time.h>

enum { STACK_BYTES = 2 * 1024 * 1024 };

bool thread_start(void *(*run)(void *), void *context, pthread_t *out, struct error *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!out)
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t detached;
    int cause = pthread_create(out ? out : &detached, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    errno = cause;
    return cause == 0 || error_system(err, "cannot start a thread");
}

bool thread_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t duration) {
    int64_t end = os_now_ms() + duration;
    struct timespec deadline = {.tv_sec = end / 1000, .tv_nsec = (long)(end % 1000) * 1000000};
    return pthread_cond_timedwait(condition, mutex, &deadline) != ETIMEDOUT;
}

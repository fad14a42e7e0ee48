#include "base/cleanup.h"

#include "base/memory.h"

#include <errno.h>

void cleanup_free(void *owner) {
    memory_free(cleanup_steal(owner));
}

/* Keeps errno, which the caller of the ending scope may be about to read. */
void cleanup_close(const int *fd) {
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    errno = cause;
}

pthread_mutex_t *cleanup_lock(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

void cleanup_unlock(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

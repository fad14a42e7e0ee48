/* base/cleanup.h: releases what a scope owns when the scope ends. */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls release(&variable) when the variable goes out of scope. */
#define AUTO(release) __attribute__((cleanup(release), unused))
#define AUTO_FREE AUTO(cleanup_free)
#define AUTO_CLOSE AUTO(cleanup_close)

/* Holds a mutex until the scope ends. */
#define LOCK_SCOPE(mutex) AUTO(cleanup_unlock) pthread_mutex_t *scope_lock = cleanup_lock(mutex)

/* Hands a pointer to its next owner and leaves NULL behind. */
#define STEAL(owner) ((__typeof__(owner))cleanup_steal(&(owner)))

static inline void *cleanup_steal(void *owner) {
    void *pointer = *(void **)owner;
    *(void **)owner = NULL;
    return pointer;
}

static inline int steal_fd(int *owner) {
    int fd = *owner;
    *owner = -1;
    return fd;
}

void cleanup_free(void *owner);
void cleanup_close(const int *fd);
pthread_mutex_t *cleanup_lock(pthread_mutex_t *mutex);
void cleanup_unlock(pthread_mutex_t **mutex);

#include "base/channel.h"

#include "base/memory.h"

/* A ring. Each side copies outside the lock, in a part that the other does not touch. */
struct channel {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    char *ring;
    size_t capacity;
    size_t start;
    size_t used;
    bool finished;
    struct error failure;
};

struct channel *channel_new(size_t capacity) {
    struct channel *channel = memory_alloc(sizeof *channel);
    pthread_mutex_init(&channel->mutex, NULL);
    pthread_cond_init(&channel->changed, NULL);
    channel->ring = memory_resize(NULL, capacity, 1);
    channel->capacity = capacity;
    return channel;
}

void channel_free(struct channel *channel) {
    if (!channel)
        return;
    pthread_mutex_destroy(&channel->mutex);
    pthread_cond_destroy(&channel->changed);
    free(channel->ring);
    free(channel);
}

static bool is_sound(const struct channel *channel, struct error *err) {
    if (channel->failure.code == ERROR_NONE)
        return true;
    *err = channel->failure;
    return false;
}

static bool await_bytes(struct channel *channel, size_t *at, size_t *size, struct error *err) {
    LOCK_SCOPE(&channel->mutex);
    while (channel->used == 0 && !channel->finished && channel->failure.code == ERROR_NONE)
        pthread_cond_wait(&channel->changed, &channel->mutex);
    *at = channel->start;
    *size = SMALLER(channel->used, channel->capacity - *at);
    return is_sound(channel, err);
}

static bool await_room(struct channel *channel, size_t *at, size_t *size, struct error *err) {
    LOCK_SCOPE(&channel->mutex);
    while (channel->used == channel->capacity && channel->failure.code == ERROR_NONE)
        pthread_cond_wait(&channel->changed, &channel->mutex);
    *at = (channel->start + channel->used) % channel->capacity;
    *size = SMALLER(channel->capacity - channel->used, channel->capacity - *at);
    return is_sound(channel, err);
}

static bool read_ring(void *context, void *bytes, size_t capacity, size_t *got, struct error *err) {
    struct channel *channel = context;
    size_t at = 0;
    size_t ready = 0;
    if (!await_bytes(channel, &at, &ready, err))
        return false;
    *got = SMALLER(ready, capacity);
    memcpy(bytes, channel->ring + at, *got);

    LOCK_SCOPE(&channel->mutex);
    channel->start = (at + *got) % channel->capacity;
    channel->used -= *got;
    /* A writer woken for every gap would spend its time waking. */
    if (channel->used <= channel->capacity / 2)
        pthread_cond_broadcast(&channel->changed);
    return true;
}

static bool write_ring(void *context, const void *bytes, size_t size, struct error *err) {
    struct channel *channel = context;
    for (size_t done = 0, part = 0; done < size; done += part) {
        size_t at = 0;
        if (!await_room(channel, &at, &part, err))
            return false;
        part = SMALLER(part, size - done);
        memcpy(channel->ring + at, (const char *)bytes + done, part);

        LOCK_SCOPE(&channel->mutex);
        channel->used += part;
        pthread_cond_broadcast(&channel->changed);
    }
    return true;
}

struct reader channel_reader(struct channel *channel) {
    return (struct reader){read_ring, channel};
}

struct writer channel_writer(struct channel *channel) {
    return (struct writer){write_ring, channel};
}

void channel_finish(struct channel *channel) {
    LOCK_SCOPE(&channel->mutex);
    channel->finished = true;
    pthread_cond_broadcast(&channel->changed);
}

void channel_fail(struct channel *channel, const struct error *cause) {
    LOCK_SCOPE(&channel->mutex);
    if (channel->failure.code == ERROR_NONE)
        channel->failure = *cause;
    pthread_cond_broadcast(&channel->changed);
}

/* transfer/tree/listing.h: files of a tree, gathered from several threads and then put in order. */
#pragma once

#include "transfer/tree/fingerprint.h"

struct listed_file {
    char *path;
    struct file_stamp stamp;
    /* Of the bytes, or of a link's target. Zero until something has read them. */
    struct fingerprint fingerprint;
    /* The receiver makes it from what it has, so bundle_write passes it over. */
    bool is_rebuilt;
};

struct listing {
    struct listed_file *files;
    size_t count;
    size_t capacity;
    pthread_mutex_t lock;
    /* The real path of the tree, if bundle_write is to send links into it as relative ones. */
    const char *real_top;
    /* For a progress bar on another thread: how much bundle_write has sent, before compression.
     * A file takes its size and 768 bytes more, on average. */
    _Atomic uint64_t tar_bytes;
};

#define LISTING_EMPTY ((struct listing){.lock = PTHREAD_MUTEX_INITIALIZER})
#define AUTO_LISTING AUTO(listing_free)

/* Safe from any thread. */
void listing_add(struct listing *listing, const char *path, const struct file_stamp *stamp);
/* By the bytes of the path. */
void listing_sort(struct listing *listing);
void listing_free(struct listing *listing);

/* server/store/store_internal.h: the inside of a store, for the files that call SQLite. */
#pragma once

#include "server/store/store.h"

#include <sqlite3.h>
#include <stdatomic.h>

enum { BUSY_WAIT_MS = 10000 };

struct prepared {
    const char *text;
    sqlite3_stmt *statement;
};

struct cache {
    /* Its own, so that a hit waits for no statement. Taken after the store's. */
    pthread_mutex_t mutex;
    /* By statement and value. */
    json_t *rows;
    _Atomic int64_t revision;
};

struct store {
    char *folder;
    sqlite3 *database;
    /* NULL for a host on its own. */
    struct pool *pool;
    /* Recursive, so that a change can hold it across statements. */
    pthread_mutex_t mutex;
    struct prepared *prepared;
    size_t prepared_count;
    size_t prepared_capacity;
    unsigned change_depth;
    struct cache cache;
    /* Usage that could not be written yet. */
    struct held_usage *held;
    size_t held_count;
    size_t held_capacity;
    /* How far store_scrub has come. */
    int64_t scrubbed_revision;
    int64_t key_dropped_revision;
};

/* One whose file is not open yet. */
MUST_CHECK bool store_new(const char *folder, const struct pool_access *access, struct store **out,
                          struct error *err);
/* Within a transaction: brings the file to the present format. */
MUST_CHECK bool store_take_steps(struct store *store, struct error *err);

static inline void store_init_recursive(pthread_mutex_t *mutex) {
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &recursive);
    pthread_mutexattr_destroy(&recursive);
}

/* Opens the file, in place of any earlier connection, which a failure leaves as it was. */
MUST_CHECK bool connection_open(struct store *store, struct error *err);
void connection_close(struct store *store);
/* Always false: reports SQLite's last failure. */
bool connection_failed(const struct store *store, struct error *err);
/* Empties the write-ahead log. Until then a removed key stays in it, and in the file's old page. It
 * never waits for a reader, since it would keep every writer out meanwhile. */
bool connection_checkpoint(struct store *store);
/* Runs several statements that take no values. */
MUST_CHECK bool connection_run(struct store *store, const char *script, struct error *err);

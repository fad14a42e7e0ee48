/* server/store/store_internal.h: the inside of a store, for store.c and sql.c alone. */
#pragma once

#include "server/store/store.h"

#include <sqlite3.h>

struct prepared {
    const char *text;
    sqlite3_stmt *statement;
};

struct store {
    char *folder;
    sqlite3 *database;
    /* Recursive, so that a change can hold it across statements. */
    pthread_mutex_t mutex;
    struct prepared *prepared;
    size_t prepared_count;
    size_t prepared_capacity;
};

/* Always false: reports SQLite's last failure. */
bool connection_failed(const struct store *store, struct error *err);
/* Runs several statements that take no values. */
MUST_CHECK bool connection_run(struct store *store, const char *script, struct error *err);

/* server/store/pool/link_internal.h: a process's one connection to its pool, and what it knows of
 * the pool. Once a statement has failed the database is "away", and every caller is refused at
 * once, until the heartbeat's thread has connected again. */
#pragma once

#include "auth/seal.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

enum { REPLICATED_TABLES = 3 };

struct pool {
    char *url;
    /* Until the key is made of it. */
    char *secret;
    struct seal_key key;
    char *id;
    char *host_id;
    /* Tells this server from another with a copy of its folder. NULL in a command. */
    char *instance;

    /* Recursive, and taken before the store's. It guards the fields down to the next mutex. */
    pthread_mutex_t mutex;
    struct postgres *connection;
    bool in_transaction;
    /* The last entry of the outbox that is known to be committed. */
    int64_t delivered;
    /* The database's revision when the replica was filled, and when that was. */
    int64_t revision;
    int64_t filled_ms;
    /* The statement that adds a row to each table of the replica. NULL until that is made. */
    char *inserts[REPLICATED_TABLES];
    unsigned change_depth;
    /* As the change under way found them. */
    json_t *settings_before;
    int64_t last_entry_before;

    /* It guards these four, and is never held during a wait. */
    pthread_mutex_t notes;
    struct error cause;
    /* What the heartbeat tells, and whether that has changed since the last. */
    json_t *claims;
    json_t *report;
    bool has_news;

    atomic_bool is_away;
    /* Since store_scrub last asked. */
    atomic_bool has_lost_key;
    /* The file's revision when the replica was filled. */
    _Atomic int64_t own_revision;
    /* When the last look began that left the replica current. */
    _Atomic int64_t current_ms;
    /* When the last outage ended, and how long it was. */
    _Atomic int64_t back_ms;
    _Atomic int64_t outage_ms;

    pthread_t heartbeat;
    atomic_bool is_beating;
};

/* The advisory lock for changes and for deliveries. Those from 0 up are for claims, and come first.
 */
#define LOCK_POOL "pg_advisory_xact_lock(-1)"

/* In place of the connection that has failed. It does not end the outage. */
MUST_CHECK bool link_connect(struct pool *pool, struct error *err);

/* Takes the pool's mutex. The first gives NULL in place of waiting, if the database is away. */
struct pool *link_enter(struct pool *pool);
struct pool *link_hold(struct pool *pool);
/* Accepts a pointer to NULL. */
void link_leave(struct pool **held);
#define AUTO_LINK AUTO(link_leave)

/* Always false. A command is given the cause; a server's callers are not, since peers read it. */
bool link_refuse(struct pool *pool, struct error *err);
/* Always false. With the mutex held: begins an outage, whose cause is *err. */
bool link_fail(struct pool *pool, struct error *err);

/* As postgres_rows, sql_row and sql_run. */
MUST_CHECK bool link_rows(struct pool *pool, const char *statement, const struct sql_value *values,
                          json_t **out, struct error *err);
MUST_CHECK bool link_row(struct pool *pool, const char *statement, const struct sql_value *values,
                         json_t **out, struct error *err);
MUST_CHECK bool link_run(struct pool *pool, const char *statement, const struct sql_value *values,
                         struct error *err);

/* With the mutex held from the one to the other. `lock` is a call such as LOCK_POOL. The second
 * rolls back and gives false unless the work `succeeded`, and then leaves *err as it is. */
MUST_CHECK bool link_begin(struct pool *pool, const char *lock, struct error *err);
bool link_end(struct pool *pool, bool succeeded, struct error *err);

/* How long a host may be silent before it counts as lost. An outage silences all, so it is added
 * until they have had time to come back. */
int64_t link_patience_ms(const struct pool *pool);

#include "server/store/pool/link_internal.h"

#include "base/os/system.h"
#include "base/text.h"
#include "server/store/pool/postgres_internal.h"

enum { LOST_AFTER_MS = 10000, RETRY_SECONDS = 5 };

static _Thread_local unsigned times_held;

bool link_connect(struct pool *pool, struct error *err) {
    struct postgres *fresh = NULL;
    bool connected = postgres_connect(pool->url, &fresh, err);
    AUTO_LINK struct pool *held = link_hold(pool);
    postgres_close(pool->connection);
    pool->connection = fresh;
    return connected || link_fail(pool, err);
}

struct pool *link_hold(struct pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    times_held++;
    return pool;
}

struct pool *link_enter(struct pool *pool) {
    return pool->is_away && times_held == 0 ? NULL : link_hold(pool);
}

void link_leave(struct pool **held) {
    if (!*held)
        return;
    times_held--;
    pthread_mutex_unlock(&(*held)->mutex);
}

bool link_refuse(struct pool *pool, struct error *err) {
    LOCK_SCOPE(&pool->notes);
    *err = pool->cause;
    if (pool->is_beating) {
        error_format(err, ERROR_NO_DATABASE,
                     "the host can't reach its pool's database, so it starts nothing new; try "
                     "again shortly");
        err->retry_after = RETRY_SECONDS;
    }
    return false;
}

static void note_cause(struct pool *pool, const struct error *cause) {
    LOCK_SCOPE(&pool->notes);
    pool->cause = *cause;
}

bool link_fail(struct pool *pool, struct error *err) {
    postgres_close(STEAL(pool->connection));
    note_cause(pool, err);
    pool->is_away = true;
    return link_refuse(pool, err);
}

bool link_rows(struct pool *pool, const char *statement, const struct sql_value *values,
               json_t **out, struct error *err) {
    AUTO_LINK struct pool *held = link_enter(pool);
    if (!held || !pool->connection)
        return link_refuse(pool, err);
    return postgres_rows(pool->connection, statement, values, out, err) || link_fail(pool, err);
}

bool link_row(struct pool *pool, const char *statement, const struct sql_value *values,
              json_t **out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!link_rows(pool, statement, values, &rows, err))
        return false;
    *out = json_incref(json_array_get(rows, 0));
    return true;
}

bool link_run(struct pool *pool, const char *statement, const struct sql_value *values,
              struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    return link_rows(pool, statement, values, &rows, err);
}

bool link_begin(struct pool *pool, const char *lock, struct error *err) {
    AUTO_FREE char *script = text_format("BEGIN; SELECT %s", lock);
    pool->in_transaction = link_run(pool, script, NULL, err);
    return pool->in_transaction;
}

bool link_end(struct pool *pool, bool succeeded, struct error *err) {
    struct error unheard;
    pool->in_transaction = false;
    return link_run(pool, succeeded ? "COMMIT" : "ROLLBACK", NULL, succeeded ? err : &unheard) &&
           succeeded;
}

int64_t link_patience_ms(const struct pool *pool) {
    return LOST_AFTER_MS + (os_steady_ms() - pool->back_ms < LOST_AFTER_MS ? pool->outage_ms : 0);
}

#include "server/store/pool/heartbeat.h"

#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/store/log.h"
#include "server/store/pool/link_internal.h"
#include "server/store/pool/outbox_internal.h"
#include "server/store/pool_internal.h"

enum { LOOK_EVERY_MS = 200, BEAT_EVERY_MS = 1000, INSTANCE_BYTES = 8 };

struct heartbeat {
    struct store *store;
    int64_t sent_ms;
    /* When the database last answered. */
    int64_t heard_ms;
    /* The cause of the present outage that was last told, if there is one. */
    struct error told;
};

static bool is_due(const struct heartbeat *heartbeat) {
    struct pool *pool = heartbeat->store->pool;
    LOCK_SCOPE(&pool->notes);
    return pool->has_news || pool->is_away || os_steady_ms() - heartbeat->sent_ms >= BEAT_EVERY_MS;
}

static bool take_turn(struct heartbeat *heartbeat) {
    struct store *store = heartbeat->store;
    struct error err;
    if (store->pool->is_away && !link_connect(store->pool, &err))
        return false;
    AUTO_LINK struct pool *pool = link_hold(store->pool);
    bool beats = is_due(heartbeat);
    if (!replica_refresh(store, &err) || !outbox_deliver(store, beats, &err))
        return false;
    int64_t now = os_steady_ms();
    if (pool->is_away) {
        pool->outage_ms = link_patience_ms(pool) + now - heartbeat->heard_ms;
        pool->back_ms = now;
        pool->is_away = false;
    }
    heartbeat->heard_ms = now;
    heartbeat->sent_ms = beats ? now : heartbeat->sent_ms;
    return true;
}

static struct error cause_of_outage(struct pool *pool) {
    LOCK_SCOPE(&pool->notes);
    return pool->is_away ? pool->cause : (struct error){0};
}

/* The log has the start and the end of an outage, and the terminal each new cause. */
static void tell_news(struct heartbeat *heartbeat) {
    struct error cause = cause_of_outage(heartbeat->store->pool);
    if (text_equal(cause.message, heartbeat->told.message))
        return;
    const char *news = cause.code ? cause.message : "the pool's database is back";
    fprintf(stderr, "guestroom: %s\n", news);
    if (!cause.code || !heartbeat->told.code)
        log_add(heartbeat->store, "server", NULL, NULL, "%s", news);
    heartbeat->told = cause;
}

static void *keep_beating(void *context) {
    struct heartbeat heartbeat = {context, .heard_ms = os_steady_ms()};
    while (heartbeat.store->pool->is_beating) {
        os_sleep_ms(LOOK_EVERY_MS);
        tell_news(&heartbeat);
        if (take_turn(&heartbeat))
            tell_news(&heartbeat);
    }
    return NULL;
}

bool heartbeat_start(struct store *store, struct error *err) {
    struct pool *pool = store->pool;
    if (!pool)
        return true;
    AUTO_FREE char *name = os_host_name();
    pool->instance = random_hex(INSTANCE_BYTES);
    if (!link_run(pool,
                  "INSERT INTO hosts (id, name, version, instance, started_ms, seen_ms)"
                  " VALUES (?1, coalesce(?2, ?1), ?3, ?4, now_ms(), now_ms()) ON CONFLICT (id)"
                  " DO UPDATE SET name = excluded.name, version = ?3, instance = ?4,"
                  " started_ms = now_ms(), stopped = FALSE",
                  SQL_VALUES(sql_text(pool->host_id), sql_text(name), sql_text(GUESTROOM_VERSION),
                             sql_text(pool->instance)),
                  err) ||
        !outbox_deliver(store, true, err))
        return false;
    pool->is_beating = true;
    if (thread_start(keep_beating, store, &pool->heartbeat, err))
        return true;
    pool->is_beating = false;
    return false;
}

void heartbeat_stop(struct store *store) {
    struct pool *pool = store->pool;
    if (!pool || !atomic_exchange(&pool->is_beating, false))
        return;
    pthread_join(pool->heartbeat, NULL);
    struct error err;
    if (!outbox_deliver(store, true, &err) ||
        !link_run(pool, "UPDATE hosts SET stopped = TRUE WHERE id = ?",
                  SQL_VALUES(sql_text(pool->host_id)), &err))
        fprintf(stderr,
                "guestroom: %s. What this host has yet to record stays in its state folder, until "
                "the next guestroom command there\n",
                err.message);
}

#include "server/store/pool/claims.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/store/pool/link_internal.h"
#include "server/store/pool/outbox_internal.h"

/* So that no sum of claims overflows. */
#define MOST_NANODOLLARS (1000000 * DOLLAR)

static bool read_elsewhere(struct pool *pool, int64_t peer_id, struct claims_elsewhere *out,
                           struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!link_row(pool,
                  "SELECT sum((claims -> ?1::TEXT ->> 'runs')::BIGINT) AS runs,"
                  " sum((claims -> ?1::TEXT ->> 'nanodollars')::BIGINT) AS nanodollars,"
                  " sum((claims -> 'all' ->> 'runs')::BIGINT) AS all_runs,"
                  " sum((claims -> 'all' ->> 'nanodollars')::BIGINT) AS all_nanodollars"
                  " FROM hosts WHERE id <> ?2 AND seen_ms > now_ms() - ?3",
                  SQL_VALUES(sql_integer(peer_id), sql_text(pool->host_id),
                             sql_integer(link_patience_ms(pool))),
                  &row, err))
        return false;
    *out = (struct claims_elsewhere){
        {json_get_integer(row, "runs"), json_get_integer(row, "nanodollars")},
        {json_get_integer(row, "all_runs"), json_get_integer(row, "all_nanodollars")}};
    return true;
}

bool claims_begin(struct store *store, enum claim_scope scope, int64_t peer_id,
                  struct claims_elsewhere *out, struct error *err) {
    *out = (struct claims_elsewhere){0};
    if (!store->pool)
        return true;
    AUTO_LINK struct pool *pool = link_enter(store->pool);
    if (!pool)
        return link_refuse(store->pool, err);
    AUTO_FREE char *lock = text_format("pg_advisory_xact_lock(%lld)",
                                       scope == CLAIM_FOR_ALL ? 0LL : (long long)peer_id);
    if (!outbox_deliver(store, false, err) || !link_begin(pool, lock, err))
        return false;
    /* Before the caller reads the usage, so a call that ends in between counts twice, not never. */
    if (!read_elsewhere(pool, peer_id, out, err))
        return link_end(pool, false, err);
    link_hold(pool);
    return true;
}

static bool has_news(struct pool *pool) {
    LOCK_SCOPE(&pool->notes);
    return pool->has_news;
}

bool claims_end(struct store *store, bool succeeded, struct error *err) {
    AUTO_LINK struct pool *pool = store->pool;
    return pool ? link_end(pool, succeeded && outbox_deliver(store, has_news(pool), err), err)
                : succeeded;
}

static void count(json_t *claims, const char *key, int sign, struct claims change) {
    const json_t *old = json_object_get(claims, key);
    json_int_t runs = json_get_integer(old, "runs") + sign * change.runs;
    json_int_t nanodollars =
        json_get_integer(old, "nanodollars") + sign * SMALLER(change.nanodollars, MOST_NANODOLLARS);
    if (runs == 0 && nanodollars == 0)
        json_object_del(claims, key);
    else
        json_object_set_new(claims, key,
                            json_pack("{sI sI}", "runs", runs, "nanodollars", nanodollars));
}

static void change_claims(struct pool *pool, int64_t peer_id, int sign, struct claims change) {
    if (!pool)
        return;
    AUTO_FREE char *peer = text_format("%lld", (long long)peer_id);
    LOCK_SCOPE(&pool->notes);
    count(pool->claims, peer, sign, change);
    count(pool->claims, "all", sign, change);
    pool->has_news = true;
}

void claims_add(struct store *store, int64_t peer_id, struct claims more) {
    change_claims(store->pool, peer_id, 1, more);
}

void claims_remove(struct store *store, int64_t peer_id, struct claims less) {
    change_claims(store->pool, peer_id, -1, less);
}

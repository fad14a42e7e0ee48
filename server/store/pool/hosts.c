#include "server/store/pool/hosts.h"

#include "server/store/pool/link_internal.h"

#define SELECT_HOSTS                                                                               \
    "SELECT id, name, version, started_ms, seen_ms, now_ms() - seen_ms AS silent_ms,"              \
    " CASE WHEN stopped THEN 'stopped' WHEN now_ms() - seen_ms >= ?2 THEN 'lost'"                  \
    " ELSE 'up' END AS state, id = ?1 AS own, coalesce(report, '{}') AS report FROM hosts"
#define HOST_VALUES(pool) sql_text((pool)->host_id), sql_integer(link_patience_ms(pool))
#define SELECT_HOLDER(table)                                                                       \
    SELECT_HOSTS " WHERE id = (SELECT host FROM " table " WHERE id = ?3 AND ?4 IN (peer_id, 0))"

const char *hosts_own_id(const struct store *store) {
    return store->pool ? store->pool->host_id : NULL;
}

void hosts_announce(struct store *store, json_t *report) {
    AUTO_JSON json_t *taken = report;
    struct pool *pool = store->pool;
    if (!pool)
        return;
    LOCK_SCOPE(&pool->notes);
    if (json_equal(pool->report, report))
        return;
    taken = pool->report;
    pool->report = report;
    pool->has_news = true;
}

bool hosts_of_pool(struct store *store, json_t **out, struct error *err) {
    if (store->pool)
        return sql_shared_rows(store,
                               SELECT_HOSTS " WHERE started_ms IS NOT NULL ORDER BY name, id",
                               SQL_VALUES(HOST_VALUES(store->pool)), out, err);
    *out = json_array();
    return true;
}

bool hosts_find_holder(struct store *store, enum held_kind kind, const struct peer *peer,
                       const char *id, json_t **out, struct error *err) {
    *out = NULL;
    return !store->pool ||
           sql_shared_row(
               store, kind == HELD_RUN ? SELECT_HOLDER("runs") : SELECT_HOLDER("workspaces"),
               SQL_VALUES(HOST_VALUES(store->pool), sql_text(id), sql_integer(peer ? peer->id : 0)),
               out, err);
}

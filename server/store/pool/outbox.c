#include "server/store/pool/outbox_internal.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/store/pool/link_internal.h"

enum { BATCH = 200 };

static const struct trigger {
    const char *kind;
    const char *event;
    const char *table;
    /* NULL for all. */
    const char *columns;
} triggers[] = {
    {"usage", "BEFORE INSERT", "main.usage", NULL},
    {"log", "BEFORE INSERT", "main.log", NULL},
    {"run", "AFTER INSERT", "main.runs", NULL},
    {"run", "AFTER UPDATE OF summary, dropped", "main.runs", NULL},
    {"run gone", "AFTER DELETE", "main.runs", "'id', OLD.id"},
    {"workspace", "AFTER INSERT", "main.workspaces", NULL},
    {"workspace", "AFTER UPDATE OF peer_id", "main.workspaces", NULL},
    {"workspace gone", "AFTER DELETE", "main.workspaces", "'id', OLD.id"},
    {"seen", "AFTER UPDATE OF last_seen_ms", "temp.peers",
     "'id', NEW.id, 'last_seen_ms', NEW.last_seen_ms"},
};

static bool make_trigger(struct store *store, size_t index, struct error *err) {
    const struct trigger *trigger = &triggers[index];
    AUTO_JSON json_t *all = NULL;
    if (!sql_row(store,
                 "SELECT group_concat(printf(iif(type = 'JSON', '%Q, json(NEW.%s)', '%Q, NEW.%s'),"
                 " name, name)) AS columns FROM pragma_table_info(?)",
                 SQL_VALUES(sql_text(strchr(trigger->table, '.') + 1)), &all, err))
        return false;
    /* Usage and the log are the pool's alone, so the entry takes the row's place. */
    AUTO_FREE char *script =
        text_format("CREATE TEMP TRIGGER post_%d %s ON %s BEGIN"
                    " INSERT INTO outbox (kind, body) VALUES ('%s', json_object(%s)); %s END",
                    (int)index, trigger->event, trigger->table, trigger->kind,
                    trigger->columns ? trigger->columns : json_get_text(all, "columns"),
                    text_starts_with(trigger->event, "BEFORE") ? "SELECT RAISE(IGNORE);" : "");
    return connection_run(store, script, err);
}

bool outbox_open(struct store *store, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    for (size_t i = 0; i < COUNT_OF(triggers); i++)
        if (!make_trigger(store, i, err))
            return false;
    /* After a power cut, the file may have forgotten numbers that it has used. */
    return link_row(store->pool, "SELECT delivered FROM hosts WHERE id = ?",
                    SQL_VALUES(sql_text(store->pool->host_id)), &row, err) &&
           sql_run(store,
                   "UPDATE main.sqlite_sequence SET seq = ?1 WHERE name = 'outbox' AND seq < ?1",
                   SQL_VALUES(sql_integer(json_get_integer(row, "delivered"))), err);
}

static bool read_entries(struct store *store, int64_t after, int most, json_t **out,
                         struct error *err) {
    return sql_rows(store, "SELECT id, kind, body FROM outbox WHERE id > ? ORDER BY id LIMIT ?",
                    SQL_VALUES(sql_integer(after), sql_integer(most)), out, err);
}

static json_t *take_heartbeat(struct pool *pool) {
    LOCK_SCOPE(&pool->notes);
    pool->has_news = false;
    return json_pack("{so sO}", "claims", json_deep_copy(pool->claims), "report", pool->report);
}

static bool send_entries(struct pool *pool, const json_t *entries, const json_t *heartbeat,
                         struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!link_row(pool, "SELECT deliver(?, ?, ?, ?)",
                  SQL_VALUES(sql_text(pool->host_id), sql_text(pool->instance), sql_json(entries),
                             sql_json(heartbeat)),
                  &row, err))
        return false;
    if (json_get_flag(row, "deliver"))
        return true;
    error_format(err, ERROR_CONFLICT,
                 "a server with a copy of this state folder has taken this host's place in the "
                 "pool; give each host a folder that it has made itself");
    return link_fail(pool, err);
}

bool outbox_deliver(struct store *store, bool beats, struct error *err) {
    AUTO_LINK struct pool *pool = link_enter(store->pool);
    if (!pool)
        return link_refuse(store->pool, err);
    /* First, since a call's cost is posted before its claim ends: so neither can be missed. */
    AUTO_JSON json_t *heartbeat = beats ? take_heartbeat(pool) : NULL;
    int64_t last = pool->delivered;
    for (size_t count = BATCH; count == BATCH;) {
        AUTO_JSON json_t *entries = NULL;
        if (!read_entries(store, last, BATCH, &entries, err))
            return false;
        count = json_array_size(entries);
        if ((count > 0 || beats) &&
            !send_entries(pool, entries, count < BATCH ? heartbeat : NULL, err))
            return false;
        if (count > 0)
            last = json_get_integer(json_array_get(entries, count - 1), "id");
    }
    /* What may still be rolled back is sent again. */
    if (pool->in_transaction || last == pool->delivered)
        return true;
    pool->delivered = last;
    struct error removed_later;
    (void)!sql_run(store, "DELETE FROM outbox WHERE id <= ?", SQL_VALUES(sql_integer(last)),
                   &removed_later);
    return true;
}

bool outbox_last_entry(struct store *store, int64_t *out, struct error *err) {
    return sql_sum(store, "SELECT seq AS sum FROM main.sqlite_sequence WHERE name = 'outbox'",
                   (uint64_t *)out, err);
}

bool outbox_move_after(struct store *store, int64_t last_entry, struct error *err) {
    AUTO_JSON json_t *entries = NULL;
    return read_entries(store, last_entry, -1, &entries, err) &&
           link_run(store->pool,
                    "SELECT apply_entry(?, kind, body::JSON)"
                    " FROM json_to_recordset(?) AS entry (kind TEXT, body TEXT)",
                    SQL_VALUES(sql_text(store->pool->host_id), sql_json(entries)), err) &&
           sql_run(store, "DELETE FROM outbox WHERE id > ?", SQL_VALUES(sql_integer(last_entry)),
                   err);
}

void store_share_now(struct store *store) {
    struct error kept_for_later;
    if (store->pool)
        (void)!outbox_deliver(store, false, &kept_for_later);
}

bool sql_shared_rows(struct store *store, const char *statement, const struct sql_value *values,
                     json_t **out, struct error *err) {
    if (!store->pool)
        return sql_rows(store, statement, values, out, err);
    AUTO_LINK struct pool *pool = link_enter(store->pool);
    if (!pool)
        return link_refuse(store->pool, err);
    /* So a machine always reads what it has written. A change did this as it began. */
    return (pool->change_depth > 0 || outbox_deliver(store, false, err)) &&
           link_rows(pool, statement, values, out, err);
}

bool sql_shared_row(struct store *store, const char *statement, const struct sql_value *values,
                    json_t **out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_shared_rows(store, statement, values, &rows, err))
        return false;
    *out = json_incref(json_array_get(rows, 0));
    return true;
}

bool sql_shared_run(struct store *store, const char *statement, const struct sql_value *values,
                    struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    return sql_shared_rows(store, statement, values, &rows, err);
}

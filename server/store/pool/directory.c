#include "server/store/pool/directory.h"

#include "base/text.h"
#include "server/store/log.h"
#include "server/store/pool/hosts.h"
#include "server/store/sql_internal.h"

static bool read_ids(struct store *store, const char *statement, const struct sql_value *values,
                     struct string_list *out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_shared_rows(store, statement, values, &rows, err))
        return false;
    for (size_t i = 0; i < json_array_size(rows); i++)
        string_list_add(out, json_get_text(json_array_get(rows, i), "id"));
    return true;
}

bool directory_urls(struct store *store, struct string_list *out, struct error *err) {
    return read_ids(store, "SELECT unnest(string_to_array(url, ' ')) AS id FROM guestroom", NULL,
                    out, err);
}

bool directory_set_urls(struct store *store, const struct string_list *urls, struct error *err) {
    AUTO_FREE char *joined = string_list_join(urls, " ");
    if (!sql_shared_run(store, "UPDATE guestroom SET url = ?", SQL_VALUES(sql_text(joined)), err))
        return false;
    log_add(store, "setting", NULL, NULL, "the pool's address is now %s", joined);
    return true;
}

bool directory_find_key(struct store *store, const struct peer *peer, const char *key, char **out,
                        struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_shared_row(
            store, "SELECT id FROM runs WHERE peer_id = ? AND idempotency_key = ? AND host <> ?",
            SQL_VALUES(sql_integer(peer->id), sql_text(key), sql_text(hosts_own_id(store))), &row,
            err))
        return false;
    *out = text_copy(json_get_text(row, "id"));
    return true;
}

bool directory_get_run(struct store *store, const struct peer *peer, const char *id,
                       struct run_summary *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_shared_row(store,
                        "SELECT summary FROM runs WHERE id = ? AND peer_id = ? AND dropped IS NULL",
                        SQL_VALUES(sql_text(id), sql_integer(peer->id)), &row, err))
        return false;
    if (!row)
        return error_set(err, ERROR_NOT_FOUND, "the result of run %s is no longer kept", id);
    *out = run_summary_from_json(json_object_get(row, "summary"));
    return true;
}

bool directory_workspaces(struct store *store, const struct peer *peer, struct string_list *out,
                          struct error *err) {
    return read_ids(store, "SELECT id FROM workspaces WHERE peer_id = ? AND host <> ? ORDER BY id",
                    SQL_VALUES(sql_integer(peer->id), sql_text(hosts_own_id(store))), out, err);
}

bool directory_hosts_of_peer(struct store *store, const struct peer *peer, struct string_list *out,
                             struct error *err) {
    return read_ids(store,
                    "SELECT DISTINCT host AS id FROM workspaces WHERE peer_id = ? AND host <> ?",
                    SQL_VALUES(sql_integer(peer->id), sql_text(hosts_own_id(store))), out, err);
}

bool directory_unfinished_runs(struct store *store, const char *host, struct run_summaries *out,
                               struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_shared_rows(store,
                         "SELECT summary, peer FROM runs WHERE finished_ms IS NULL AND host <> ?"
                         " AND ? IN (host, '') ORDER BY rowid",
                         SQL_VALUES(sql_text(hosts_own_id(store)), sql_text(host ? host : "")),
                         &rows, err))
        return false;
    *out = run_summaries_from_rows(rows);
    return true;
}

bool directory_silent_busy_hosts(struct store *store, struct string_list *out, struct error *err) {
    return read_ids(store,
                    "SELECT id FROM hosts WHERE seen_ms < now_ms() - 2000"
                    " AND id IN (SELECT host FROM runs WHERE finished_ms IS NULL)",
                    NULL, out, err);
}

bool directory_finish_run(struct store *store, const struct run_summary *summary, bool *was_first,
                          struct error *err) {
    AUTO_JSON json_t *object = run_summary_to_json(summary, FOR_PEER);
    AUTO_JSON json_t *row = NULL;
    if (!sql_shared_row(store,
                        "UPDATE runs SET summary = ?, finished_ms = now_ms()"
                        " WHERE id = ? AND finished_ms IS NULL RETURNING id",
                        SQL_VALUES(sql_json(object), sql_text(summary->id)), &row, err))
        return false;
    *was_first = row != NULL;
    return true;
}

/* The row stays, since it counts what the host has delivered. */
bool directory_remove_host(struct store *store, const char *host, struct error *err) {
    return sql_shared_run(store,
                          "WITH no_runs AS (DELETE FROM runs WHERE host = ?1),"
                          " no_workspaces AS (DELETE FROM workspaces WHERE host = ?1)"
                          " UPDATE hosts SET started_ms = NULL WHERE id = ?1",
                          SQL_VALUES(sql_text(host)), err);
}

#include "server/store/workspaces.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/store/sql_internal.h"

#define SELECT_WORKSPACES "SELECT id, version * whole AS version, bytes, used_ms FROM workspaces"

static struct workspace_record record_of(const json_t *row) {
    struct workspace_record record = {
        .version = json_get_integer(row, "version"),
        .bytes = (uint64_t)json_get_integer(row, "bytes"),
        .used_ms = json_get_integer(row, "used_ms"),
    };
    text_store(record.id, sizeof record.id, json_get_text(row, "id"));
    return record;
}

json_t *workspace_record_to_json(const struct workspace_record *record) {
    return json_pack("{ss sI sI sI}", "id", record->id, "version", (json_int_t)record->version,
                     "bytes", (json_int_t)record->bytes, "used_ms", (json_int_t)record->used_ms);
}

bool workspaces_add(struct store *store, const struct peer *peer, const char *id,
                    struct error *err) {
    if (!sql_run(store, "INSERT INTO workspaces VALUES (?, ?, 0, FALSE, 0, ?)",
                 SQL_VALUES(sql_text(id), sql_integer(peer->id), sql_integer(os_now_ms())), err))
        return false;
    store_share_now(store);
    return true;
}

bool workspaces_begin_change(struct store *store, const char *id, struct error *err) {
    return sql_run(store, "UPDATE workspaces SET whole = FALSE, used_ms = ? WHERE id = ?",
                   SQL_VALUES(sql_integer(os_now_ms()), sql_text(id)), err);
}

bool workspaces_end_change(struct store *store, const char *id, uint64_t bytes, int64_t *version,
                           struct error *err) {
    struct workspace_record record;
    if (!sql_run(store,
                 "UPDATE workspaces SET whole = TRUE, version = version + 1, bytes = ?, used_ms = ?"
                 " WHERE id = ?",
                 SQL_VALUES(sql_integer((int64_t)bytes), sql_integer(os_now_ms()), sql_text(id)),
                 err) ||
        !workspaces_get(store, NULL, id, &record, err))
        return false;
    *version = record.version;
    return true;
}

bool workspaces_add_bytes(struct store *store, const char *id, int64_t more, struct error *err) {
    return sql_run(store,
                   "UPDATE workspaces SET bytes = bytes + ?"
                   " WHERE id = ? AND bytes > 0 AND bytes + ? > 0",
                   SQL_VALUES(sql_integer(more), sql_text(id), sql_integer(more)), err);
}

bool workspaces_note_emptied(struct store *store, const char *id, struct error *err) {
    return sql_run(store, "UPDATE workspaces SET whole = FALSE, bytes = 0 WHERE id = ?",
                   SQL_VALUES(sql_text(id)), err);
}

bool workspaces_remove(struct store *store, const char *id, struct error *err) {
    return sql_run(store, "DELETE FROM workspaces WHERE id = ?", SQL_VALUES(sql_text(id)), err);
}

bool workspaces_remove_unborn(struct store *store, struct error *err) {
    return sql_run(store, "DELETE FROM workspaces WHERE version = 0", NULL, err);
}

bool workspaces_get(struct store *store, const struct peer *peer, const char *id,
                    struct workspace_record *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, SELECT_WORKSPACES " WHERE id = ? AND ? IN (peer_id, 0)",
                 SQL_VALUES(sql_text(id), sql_integer(peer ? peer->id : 0)), &row, err))
        return false;
    if (!row)
        return error_set(
            err, ERROR_NOT_FOUND,
            "you have no workspace \"%s\", or it has expired; upload the project again", id);
    *out = record_of(row);
    return true;
}

bool workspaces_list(struct store *store, const struct peer *peer, struct workspace_record **out,
                     size_t *count, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_rows(store, SELECT_WORKSPACES " WHERE peer_id = ? ORDER BY used_ms DESC",
                  SQL_VALUES(sql_integer(peer->id)), &rows, err))
        return false;
    *count = json_array_size(rows);
    *out = memory_resize(NULL, *count, sizeof **out);
    for (size_t i = 0; i < *count; i++)
        (*out)[i] = record_of(json_array_get(rows, i));
    return true;
}

bool workspaces_idle(struct store *store, int64_t before_ms, struct string_list *out,
                     struct error *err) {
    return sql_ids(store,
                   "SELECT id FROM workspaces"
                   " WHERE used_ms < ? OR peer_id NOT IN (SELECT id FROM peers) ORDER BY used_ms",
                   SQL_VALUES(sql_integer(before_ms)), out, err);
}

bool workspaces_of_peer(struct store *store, int64_t peer_id, struct string_list *out,
                        struct error *err) {
    return sql_ids(store, "SELECT id FROM workspaces WHERE peer_id = ? ORDER BY used_ms",
                   SQL_VALUES(sql_integer(peer_id)), out, err);
}

bool workspaces_half_changed(struct store *store, struct string_list *out, struct error *err) {
    return sql_ids(store, "SELECT id FROM workspaces WHERE NOT whole", NULL, out, err);
}

bool workspaces_disk_bytes(struct store *store, uint64_t *out, struct error *err) {
    return sql_sum(store, "SELECT sum(bytes) AS sum FROM workspaces", out, err);
}

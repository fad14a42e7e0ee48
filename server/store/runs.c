#include "server/store/runs.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/store/log.h"
#include "server/store/sql_internal.h"

void run_summaries_free(struct run_summaries *summaries) {
    for (size_t i = 0; i < summaries->count; i++)
        run_summary_free(&summaries->items[i]);
    free(summaries->items);
}

struct run_summaries run_summaries_from_rows(const json_t *rows) {
    size_t count = json_array_size(rows);
    struct run_summaries all = {memory_resize(NULL, count, sizeof *all.items), count};
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        all.items[i] = run_summary_from_json(json_object_get(row, "summary"));
        text_replace(&all.items[i].peer, json_get_text(row, "peer"));
    }
    return all;
}

json_t *run_summaries_to_json(const struct run_summaries *summaries, enum audience audience) {
    json_t *list = json_array();
    for (size_t i = 0; i < summaries->count; i++)
        json_array_append_new(list, run_summary_to_json(&summaries->items[i], audience));
    return list;
}

bool runs_add(struct store *store, const struct peer *peer, const char *idempotency_key,
              const struct run_summary *summary, struct error *err) {
    AUTO_JSON json_t *object = run_summary_to_json(summary, FOR_PEER);
    return sql_run(
        store, "INSERT INTO runs (id, peer_id, peer, idempotency_key, summary) VALUES (?,?,?,?,?)",
        SQL_VALUES(sql_text(summary->id), sql_integer(peer->id), sql_text(peer->name),
                   sql_text(idempotency_key), sql_json(object)),
        err);
}

bool runs_update(struct store *store, const struct run_summary *summary, struct error *err) {
    AUTO_JSON json_t *object = run_summary_to_json(summary, FOR_OPERATOR);
    return sql_run(store, "UPDATE runs SET summary = ? WHERE id = ?",
                   SQL_VALUES(sql_json(object), sql_text(summary->id)), err);
}

bool runs_finish(struct store *store, const struct run_summary *summary, uint64_t bytes,
                 struct error *err) {
    AUTO_JSON json_t *object = run_summary_to_json(summary, FOR_PEER);
    return sql_run(store, "UPDATE runs SET summary = ?, finished_ms = ?, bytes = ? WHERE id = ?",
                   SQL_VALUES(sql_json(object), sql_integer(os_now_ms()),
                              sql_integer((int64_t)bytes), sql_text(summary->id)),
                   err);
}

bool runs_remove(struct store *store, const char *id, struct error *err) {
    return sql_run(store, "DELETE FROM runs WHERE id = ?", SQL_VALUES(sql_text(id)), err);
}

bool runs_note_fetched(struct store *store, const char *id, struct error *err) {
    return sql_run(store, "UPDATE runs SET fetched = TRUE WHERE id = ? AND NOT fetched",
                   SQL_VALUES(sql_text(id)), err);
}

static const char *const drop_names[] = {[DROP_DELETED] = "deleted", [DROP_EVICTED] = "evicted"};

bool runs_note_dropped(struct store *store, const char *id, enum drop_cause cause,
                       struct error *err) {
    return sql_run(store, "UPDATE runs SET dropped = ?, bytes = 0 WHERE id = ?",
                   SQL_VALUES(sql_text(drop_names[cause]), sql_text(id)), err);
}

bool runs_oldest_fetched(struct store *store, int64_t peer_id, struct string_list *out,
                         struct error *err) {
    return sql_ids(store,
                   "SELECT id FROM runs WHERE peer_id = ? AND fetched = TRUE AND bytes > 0"
                   " ORDER BY finished_ms LIMIT 1",
                   SQL_VALUES(sql_integer(peer_id)), out, err);
}

bool runs_get(struct store *store, const struct peer *peer, const char *id, struct run_summary *out,
              struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT summary, dropped FROM runs WHERE id = ? AND peer_id = ?",
                 SQL_VALUES(sql_text(id), sql_integer(peer->id)), &row, err))
        return false;
    if (!row)
        return error_set(err, ERROR_NOT_FOUND,
                         "you have no run \"%s\", or it has expired; GET /v1/runs lists yours", id);
    const char *dropped = json_get_text(row, "dropped");
    if (dropped)
        return error_set(err, ERROR_NOT_FOUND, "the result of run %s %s", id,
                         text_equal(dropped, drop_names[DROP_DELETED])
                             ? "was deleted at your request"
                             : "was dropped to make room on the host, after you had fetched it");
    *out = run_summary_from_json(json_object_get(row, "summary"));
    return true;
}

bool runs_find_by_key(struct store *store, const struct peer *peer, const char *idempotency_key,
                      char **out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT id FROM runs WHERE peer_id = ? AND idempotency_key = ?",
                 SQL_VALUES(sql_integer(peer->id), sql_text(idempotency_key)), &row, err))
        return false;
    *out = text_copy(json_get_text(row, "id"));
    return true;
}

/* While a pool's database is away, all that a host can tell of are its own. */
enum whose { OF_THIS_HOST, OF_ALL_HOSTS };

static bool read_summaries(struct store *store, enum whose whose, const char *statement,
                           const struct sql_value *values, struct run_summaries *out,
                           struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if ((whose == OF_THIS_HOST || !sql_shared_rows(store, statement, values, &rows, err)) &&
        !sql_rows(store, statement, values, &rows, err))
        return false;
    *out = run_summaries_from_rows(rows);
    return true;
}

bool runs_find(struct store *store, const char *id, struct run_summary *out, struct error *err) {
    AUTO_FREE char *start = text_lower(text_trim(text_copy(id)));
    /* Ids are hexadecimal, so all that have this start sort below it. */
    AUTO_FREE char *bound = text_format("%sg", start);
    AUTO_RUN_SUMMARIES struct run_summaries found = {0};
    if (*start && !read_summaries(store, OF_ALL_HOSTS,
                                  "SELECT summary, peer FROM runs WHERE id >= ? AND id < ?"
                                  " AND dropped IS NULL LIMIT 2",
                                  SQL_VALUES(sql_text(start), sql_text(bound)), &found, err))
        return false;
    if (found.count > 1)
        return error_set(err, ERROR_USAGE, "several runs start with %s; give more of the id",
                         start);
    if (found.count == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "there is no run \"%.100s\", or its result is no longer kept; `guestroom "
                         "status` and `guestroom log` give the ids",
                         id);
    *out = found.items[--found.count];
    return true;
}

bool runs_ask_to_stop(struct store *store, const struct run_summary *summary, struct error *err) {
    if (!store_begin_change(store, err))
        return false;
    bool asked = sql_shared_run(store, "UPDATE runs SET stop_asked = TRUE WHERE id = ?",
                                SQL_VALUES(sql_text(summary->id)), err);
    if (asked)
        log_add(store, "run", summary->peer, json_pack("{ss}", "run", summary->id),
                "the operator stopped run %s", summary->id);
    return store_end_change(store, asked, err);
}

bool runs_check_not_stopped(struct store *store, const char *id, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    return sql_row(store, "SELECT stop_asked FROM runs WHERE id = ?", SQL_VALUES(sql_text(id)),
                   &row, err) &&
           (!json_get_flag(row, "stop_asked") ||
            error_set(err, ERROR_CANCELLED, "the host's operator stopped the run"));
}

bool runs_list(struct store *store, const struct peer *peer, int most, struct run_summaries *out,
               struct error *err) {
    if (!peer)
        return read_summaries(store, OF_ALL_HOSTS,
                              "SELECT summary, peer FROM runs ORDER BY rowid DESC LIMIT ?",
                              SQL_VALUES(sql_integer(most)), out, err);
    return read_summaries(store, OF_ALL_HOSTS,
                          "SELECT summary, peer FROM runs WHERE peer_id = ? AND dropped IS NULL"
                          " ORDER BY rowid DESC LIMIT ?",
                          SQL_VALUES(sql_integer(peer->id), sql_integer(most)), out, err);
}

bool runs_unfinished(struct store *store, struct run_summaries *out, struct error *err) {
    return read_summaries(store, OF_THIS_HOST,
                          "SELECT summary, peer FROM runs WHERE finished_ms IS NULL ORDER BY rowid",
                          NULL, out, err);
}

bool runs_ids(struct store *store, struct string_list *out, struct error *err) {
    return sql_ids(store, "SELECT id FROM runs WHERE dropped IS NULL", NULL, out, err);
}

bool runs_expired(struct store *store, int64_t before_ms, struct string_list *out,
                  struct error *err) {
    return sql_ids(store,
                   "SELECT id FROM runs WHERE finished_ms IS NOT NULL"
                   " AND (finished_ms < ? OR peer_id NOT IN (SELECT id FROM peers))",
                   SQL_VALUES(sql_integer(before_ms)), out, err);
}

bool runs_disk_bytes(struct store *store, uint64_t *out, struct error *err) {
    return sql_sum(store, "SELECT sum(bytes) AS sum FROM runs", out, err);
}

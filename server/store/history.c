#include "server/store/history.h"

#include "base/os/system.h"
#include "server/store/log.h"
#include "server/store/sql_internal.h"

enum { REPEAT_MS = 60 * 1000, REPEAT_ENTRIES = 200 };

bool history_runs(struct store *store, struct history_page page, json_t **out, struct error *err) {
    return sql_shared_rows(
        store,
        "SELECT finished_ms AS ended_ms, peer, summary AS run, 1 AS kept FROM runs"
        "  WHERE finished_ms <= ?1"
        " UNION ALL SELECT time_ms, peer, details, 0 FROM log WHERE time_ms <= ?1"
        "  AND (kind = 'refused' OR kind = 'run' AND json_extract(details, '$.status') IS NOT NULL"
        "   AND json_extract(details, '$.run') NOT IN (SELECT id FROM runs))"
        " ORDER BY ended_ms DESC LIMIT ?2 OFFSET ?3",
        SQL_VALUES(sql_integer(page.until_ms), sql_integer(page.most), sql_integer(page.skip)), out,
        err);
}

bool history_log(struct store *store, struct history_page page, const char *kind, const char *peer,
                 json_t **out, struct error *err) {
    return sql_shared_rows(store,
                           "SELECT * FROM log WHERE time_ms <= ?1 AND (?4 IS NULL OR kind = ?4)"
                           " AND (?5 IS NULL OR lower(peer) = lower(?5))"
                           " ORDER BY id DESC LIMIT ?2 OFFSET ?3",
                           SQL_VALUES(sql_integer(page.until_ms), sql_integer(page.most),
                                      sql_integer(page.skip), sql_text(kind), sql_text(peer)),
                           out, err);
}

/* A run is logged just before it is stored as ended, so both count. */
bool history_mark(struct store *store, uint64_t *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_shared_row(store,
                        "SELECT coalesce((SELECT max(id) FROM log), 0)"
                        " + coalesce((SELECT max(finished_ms) FROM runs), 0) AS sum",
                        NULL, &row, err))
        return false;
    *out = (uint64_t)json_get_integer(row, "sum");
    return true;
}

bool history_was_revoked(struct store *store, const char *name, bool *out, struct error *err) {
    AUTO_JSON json_t *entry = NULL;
    if (!sql_shared_row(store,
                        "SELECT id FROM log WHERE kind = 'setting' AND message = 'revoked'"
                        " AND lower(peer) = lower(?) LIMIT 1",
                        SQL_VALUES(sql_text(name)), &entry, err))
        return false;
    *out = entry != NULL;
    return true;
}

static bool is_the_host_s_choice(enum error_code code) {
    switch (code) {
    case ERROR_NOT_SHARED:
    case ERROR_POLICY:
    case ERROR_MODEL_NOT_ALLOWED:
    case ERROR_UNPRICED:
    case ERROR_TOO_LARGE:
    case ERROR_QUOTA:
    case ERROR_BUSY:
    case ERROR_SHARING_OFF:
    case ERROR_NO_JAIL:
    case ERROR_AGENT_UNAVAILABLE:
    case ERROR_DISK_FULL:
        return true;
    default:
        return false;
    }
}

void history_note_refusal(struct store *store, const struct peer *peer, const struct error *cause) {
    const char *code = error_code_name(cause->code);
    AUTO_JSON json_t *repeated = NULL;
    struct error unheard;
    if (peer->id == 0 || !is_the_host_s_choice(cause->code) ||
        !sql_shared_row(
            store,
            "SELECT id FROM log WHERE id > (SELECT max(id) FROM log) - ? AND time_ms > ?"
            " AND kind = 'refused' AND peer = ? AND json_extract(details, '$.error_code') = ?",
            SQL_VALUES(sql_integer(REPEAT_ENTRIES), sql_integer(os_now_ms() - REPEAT_MS),
                       sql_text(peer->name), sql_text(code)),
            &repeated, &unheard) ||
        repeated)
        return;
    log_add(store, "refused", peer->name,
            json_pack("{ss ss so}", "status", "refused", "error_code", code, "error",
                      json_text(cause->message)),
            "a run was refused: %s", cause->message);
}

#include "server/store/peers.h"

#include "auth/token.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/calendar.h"
#include "server/store/log.h"
#include "server/store/sql_internal.h"

/* So that most requests write nothing. */
enum { LAST_SEEN_STEP_MS = 30000 };

bool peers_unknown(const char *name, struct error *err) {
    return error_set(err, ERROR_NOT_FOUND, "no peer is called \"%s\"; `guestroom peers` lists them",
                     name);
}

static bool check_name(const char *name, struct error *err) {
    AUTO_FREE char *plain = text_trim(utf8_printable(name, UTF8_ONE_LINE));
    if (*name == '\0' || *name == '-' || strlen(name) >= PEER_NAME_CAPACITY ||
        !text_equal(name, plain))
        return error_set(err, ERROR_USAGE,
                         "a peer's name is 1 to %d bytes of plain text that does not start with a "
                         "dash or have spaces around it",
                         PEER_NAME_CAPACITY - 1);
    return true;
}

static bool insert_peer(struct store *store, const char *name, const char *token,
                        struct error *err) {
    AUTO_FREE char *hash = token_hash(token);
    if (sql_run(store, "INSERT INTO peers (name, token_hash, invited_ms) VALUES (?, ?, ?)",
                SQL_VALUES(sql_text(name), sql_text(hash), sql_integer(os_now_ms())), err)) {
        log_add(store, "setting", name, NULL, "invited");
        return true;
    }
    if (err->code != ERROR_CONFLICT)
        return false;
    return error_set(
        err, ERROR_CONFLICT,
        "a peer is already called \"%s\"; choose another name, or give it a new token with --renew",
        name);
}

bool peers_add(struct store *store, const char *name, char **token, struct error *err) {
    AUTO_FREE char *made = token_new();
    if (!check_name(name, err) || !store_begin_change(store, err) ||
        !store_end_change(store, insert_peer(store, name, made, err), err))
        return false;
    *token = STEAL(made);
    return true;
}

static bool replace_token(struct store *store, const char *name, const char *token,
                          struct error *err) {
    AUTO_FREE char *hash = token_hash(token);
    struct peer peer;
    if (!peers_find(store, name, &peer, err) ||
        !sql_run(store, "UPDATE peers SET token_hash = ?, renewals = renewals + 1 WHERE id = ?",
                 SQL_VALUES(sql_text(hash), sql_integer(peer.id)), err))
        return false;
    log_add(store, "setting", peer.name, NULL, "token renewed");
    return true;
}

bool peers_renew(struct store *store, const char *name, char **token, struct error *err) {
    AUTO_FREE char *made = token_new();
    if (!store_begin_change(store, err) ||
        !store_end_change(store, replace_token(store, name, made, err), err))
        return false;
    *token = STEAL(made);
    return true;
}

static char *utc_text(int64_t time_ms) {
    int minutes = (int)(time_ms % DAY_MS / 60000);
    return text_format("%s %02d:%02d UTC", day_show(time_ms / DAY_MS).text, minutes / 60,
                       minutes % 60);
}

bool peers_set_expiry(struct store *store, const char *name, int64_t expires_ms,
                      struct error *err) {
    if (!store_begin_change(store, err))
        return false;
    struct peer peer;
    AUTO_FREE char *when = utc_text(expires_ms);
    bool set = peers_find(store, name, &peer, err) &&
               sql_run(store, "UPDATE peers SET expires_ms = ?, expiry_noted = FALSE WHERE id = ?",
                       SQL_VALUES(expires_ms ? sql_integer(expires_ms) : sql_text(NULL),
                                  sql_integer(peer.id)),
                       err);
    if (set)
        log_add(store, "setting", peer.name, NULL, "access ends: %s", expires_ms ? when : "never");
    return store_end_change(store, set, err);
}

bool peers_check_expiry(const struct peer *peer, struct error *err) {
    if (peer->expires_ms == 0 || os_now_ms() < peer->expires_ms)
        return true;
    AUTO_FREE char *when = utc_text(peer->expires_ms);
    return error_set(err, ERROR_UNAUTHORIZED,
                     "your invite expired at %s; ask the host's operator for more time", when);
}

bool peers_note_expiries(struct store *store, struct error *err) {
    int64_t now = os_now_ms();
    AUTO_JSON json_t *due = NULL;
    if (!sql_row(store, "SELECT id FROM peers WHERE expires_ms <= ? AND NOT expiry_noted",
                 SQL_VALUES(sql_integer(now)), &due, err))
        return false;
    if (!due)
        return true;
    if (!store_begin_change(store, err))
        return false;
    /* Asked again, since each host of a pool comes here. */
    AUTO_JSON json_t *expired = NULL;
    bool noted =
        sql_rows(store, "SELECT name FROM peers WHERE expires_ms <= ? AND NOT expiry_noted",
                 SQL_VALUES(sql_integer(now)), &expired, err) &&
        sql_run(store, "UPDATE peers SET expiry_noted = TRUE WHERE expires_ms <= ?",
                SQL_VALUES(sql_integer(now)), err);
    for (size_t i = 0; noted && i < json_array_size(expired); i++)
        log_add(store, "setting", json_get_text(json_array_get(expired, i), "name"), NULL,
                "access expired");
    return store_end_change(store, noted, err);
}

bool peers_revoke(struct store *store, const char *name, struct error *err) {
    if (!store_begin_change(store, err))
        return false;
    struct peer peer;
    bool gone = peers_find(store, name, &peer, err) &&
                sql_run(store, "DELETE FROM peers WHERE name = ?", SQL_VALUES(sql_text(name)), err);
    if (gone)
        log_add(store, "setting", peer.name, NULL, "revoked");
    return store_end_change(store, gone, err);
}

static struct peer peer_from_row(const json_t *row) {
    struct peer peer = {.id = json_get_integer(row, "id"),
                        .renewals = json_get_integer(row, "renewals"),
                        .expires_ms = json_get_integer(row, "expires_ms")};
    text_store(peer.name, sizeof peer.name, json_get_text(row, "name"));
    return peer;
}

/* A full disk must not lock peers out, so a failure here is let go. */
static void note_seen(struct store *store, const json_t *row) {
    int64_t now = os_now_ms();
    struct error ignored;
    if (now - json_get_integer(row, "last_seen_ms") >= LAST_SEEN_STEP_MS &&
        sql_run(store, "UPDATE peers SET last_seen_ms = ? WHERE id = ?",
                SQL_VALUES(sql_integer(now), sql_integer(json_get_integer(row, "id"))), &ignored))
        sql_empty_cache(store);
}

bool peers_authenticate(struct store *store, const char *token, struct peer *out,
                        struct error *err) {
    AUTO_FREE char *hash = token_hash(token);
    AUTO_JSON json_t *row = NULL;
    static const char by_token[] =
        "SELECT id, name, renewals, expires_ms, last_seen_ms FROM peers WHERE token_hash = ?";
    if (!sql_setting_row(store, by_token, hash, &row, err))
        return false;
    /* Another host of the pool may have made the invite a moment ago. */
    if (!row && store_is_pooled(store) &&
        !(store_catch_up(store, err) && sql_setting_row(store, by_token, hash, &row, err)))
        return false;
    if (!row)
        return error_set(err, ERROR_UNAUTHORIZED,
                         "the token is wrong or was revoked; ask the host for a new invite");
    struct peer peer = peer_from_row(row);
    if (!peers_check_expiry(&peer, err))
        return false;
    note_seen(store, row);
    *out = peer;
    return true;
}

bool peers_find(struct store *store, const char *name, struct peer *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_setting_row(store, "SELECT id, name, renewals, expires_ms FROM peers WHERE name = ?",
                         name, &row, err))
        return false;
    if (!row)
        return peers_unknown(name, err);
    *out = peer_from_row(row);
    return true;
}

bool peers_list(struct store *store, json_t **out, struct error *err) {
    return sql_rows(
        store, "SELECT id, name, invited_ms, last_seen_ms, expires_ms FROM peers ORDER BY name",
        NULL, out, err);
}

/* server/store/schema_internal.h: the tables of guestroom.db, as the steps that made them.
 * A file's user_version counts the steps that it has taken. A released step never changes: add
 * one, and a fixture to tests/fixtures. */
#pragma once

/* clang-format off */
static const char *const schema_steps[] = {
    "CREATE TABLE host (revision INTEGER, sharing BOOLEAN, policy JSON, limits JSON);"
    "INSERT INTO host VALUES (1, TRUE, '{}', '{}');"

    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);"

    "CREATE TABLE peers ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE COLLATE NOCASE,"
    "  token_hash TEXT UNIQUE, invited_ms INTEGER, last_seen_ms INTEGER,"
    "  policy JSON DEFAULT '{}', limits JSON DEFAULT '{}');"

    "CREATE TABLE shares ("
    "  name TEXT PRIMARY KEY, kind TEXT, enabled BOOLEAN, path TEXT, api TEXT, base_url TEXT,"
    "  key TEXT, login BOOLEAN, models JSON);"

    "CREATE TABLE usage ("
    "  peer_id INTEGER, peer TEXT, day TEXT, input_tokens INTEGER, output_tokens INTEGER,"
    "  runs INTEGER, calls INTEGER, PRIMARY KEY (peer_id, day)) WITHOUT ROWID;"

    "CREATE TABLE runs ("
    "  id TEXT UNIQUE, peer_id INTEGER, peer TEXT, idempotency_key TEXT, finished_ms INTEGER,"
    "  bytes INTEGER DEFAULT 0, summary JSON, UNIQUE (peer_id, idempotency_key));"
    "CREATE INDEX runs_by_end ON runs (finished_ms, bytes);"

    "CREATE TABLE workspaces ("
    "  id TEXT PRIMARY KEY, peer_id INTEGER, version INTEGER, whole BOOLEAN, bytes INTEGER,"
    "  used_ms INTEGER) WITHOUT ROWID;"

    "CREATE TABLE log ("
    "  id INTEGER PRIMARY KEY, time_ms INTEGER, kind TEXT, peer TEXT, message TEXT, details JSON);",

    "ALTER TABLE runs ADD COLUMN fetched BOOLEAN DEFAULT FALSE;"
    "ALTER TABLE runs ADD COLUMN dropped TEXT;"
    "CREATE INDEX runs_by_peer ON runs (peer_id, fetched, bytes);"
    "CREATE INDEX workspaces_by_peer ON workspaces (peer_id);",

    "ALTER TABLE usage RENAME TO old_usage;"
    "CREATE TABLE usage ("
    "  peer_id BIGINT, peer TEXT, day TEXT, share TEXT, model TEXT, input_tokens BIGINT,"
    "  output_tokens BIGINT, cache_read_tokens BIGINT, cache_write_tokens BIGINT,"
    "  cache_write_1h_tokens BIGINT, searches BIGINT, runs BIGINT, calls BIGINT,"
    "  nanodollars BIGINT, unpriced_tokens BIGINT, estimated_tokens BIGINT,"
    "  PRIMARY KEY (peer_id, day, share, model));"
    "CREATE INDEX usage_by_day ON usage (day);"
    "INSERT INTO usage SELECT peer_id, peer, day, '', '', input_tokens, output_tokens, 0, 0, 0, 0,"
    "  runs, calls, 0, input_tokens + output_tokens, 0 FROM old_usage;"
    "DROP TABLE old_usage;"

    "ALTER TABLE host ADD COLUMN prices JSON DEFAULT '{}';"
    "ALTER TABLE peers ADD COLUMN renewals INTEGER DEFAULT 0;"
    "ALTER TABLE peers ADD COLUMN expires_ms BIGINT;"
    "ALTER TABLE peers ADD COLUMN expiry_noted BOOLEAN DEFAULT FALSE;"
    "ALTER TABLE runs ADD COLUMN stop_asked BOOLEAN DEFAULT FALSE;",

    ("CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, body TEXT);"
     "INSERT INTO main.sqlite_sequence VALUES ('outbox', 0);"),
};
/* clang-format on */

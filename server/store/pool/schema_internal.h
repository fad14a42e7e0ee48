/* server/store/pool/schema_internal.h: the tables of a pool's database, as the steps that made
 * them. guestroom.format counts the steps that it has taken. A released step never changes: add
 * one, and a fixture to tests/fixtures. Tables with a twin in guestroom.db have its columns. */
#pragma once

#include "server/store/pool/link_internal.h"

#define ADD(column) column " = usage." column " + excluded." column
/* As SQLite sorts and compares. */
#define NAME "TEXT COLLATE \"C\""

/* clang-format off */
static const char *const pool_tables[] = {
    /* `proof` is a known text, sealed as `key` is. `source` names the host that was moved in. */
    "CREATE TABLE guestroom ("
    "  format BIGINT, id TEXT, proof TEXT, revision BIGINT DEFAULT 1,"
    "  last_peer_id BIGINT DEFAULT 0, certificate TEXT, key TEXT, source TEXT, url TEXT);"

    "CREATE TABLE settings (sharing BOOLEAN, policy JSON, limits JSON, prices JSON);"
    "INSERT INTO settings VALUES (TRUE, '{}', '{}', '{}');"

    "CREATE TABLE peers ("
    "  id BIGINT PRIMARY KEY, name " NAME " UNIQUE, token_hash TEXT UNIQUE, invited_ms BIGINT,"
    "  last_seen_ms BIGINT, policy JSON, limits JSON, renewals BIGINT, expires_ms BIGINT,"
    "  expiry_noted BOOLEAN);"

    "CREATE TABLE shares ("
    "  name TEXT PRIMARY KEY, kind TEXT, enabled BOOLEAN, api TEXT, base_url TEXT, key TEXT,"
    "  models JSON);"

    "CREATE TABLE usage ("
    "  peer_id BIGINT, peer " NAME ", day " NAME ", share " NAME ", model " NAME ","
    "  input_tokens BIGINT, output_tokens BIGINT, cache_read_tokens BIGINT,"
    "  cache_write_tokens BIGINT, cache_write_1h_tokens BIGINT, searches BIGINT, runs BIGINT,"
    "  calls BIGINT, nanodollars BIGINT, unpriced_tokens BIGINT, estimated_tokens BIGINT,"
    "  PRIMARY KEY (peer_id, day, share, model));"
    "CREATE INDEX usage_by_day ON usage (day);"

    "CREATE TABLE log ("
    "  id BIGSERIAL PRIMARY KEY, time_ms BIGINT, kind TEXT, peer TEXT, message TEXT, details JSON,"
    "  host TEXT);"

    /* A machine that has never served has no started_ms. `delivered` is the last entry of its
     * outbox that was applied. */
    "CREATE TABLE hosts ("
    "  id TEXT PRIMARY KEY, name TEXT, version TEXT, instance TEXT, started_ms BIGINT,"
    "  seen_ms BIGINT, stopped BOOLEAN DEFAULT FALSE,"
    "  delivered BIGINT DEFAULT 0, claims JSONB, report JSON);"

    "CREATE TABLE runs ("
    "  rowid BIGSERIAL UNIQUE, id " NAME " PRIMARY KEY, host TEXT, peer_id BIGINT, peer TEXT,"
    "  idempotency_key TEXT, finished_ms BIGINT, summary JSON, dropped TEXT,"
    "  stop_asked BOOLEAN DEFAULT FALSE);"
    "CREATE INDEX runs_by_peer ON runs (peer_id, rowid);"
    "CREATE INDEX runs_by_end ON runs (finished_ms);"

    "CREATE TABLE workspaces (id TEXT PRIMARY KEY, host TEXT, peer_id BIGINT);",
};

/* They hold no data, so they are made anew with each step. */
static const char pool_functions[] =
    "CREATE OR REPLACE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE AS $$"
    "  SELECT (extract(epoch FROM statement_timestamp()) * 1000)::BIGINT $$;"

    /* As SQLite's, for a path such as '$.status'. */
    "CREATE OR REPLACE FUNCTION json_extract(JSON, TEXT) RETURNS TEXT LANGUAGE sql IMMUTABLE AS $$"
    "  SELECT $1 ->> substr($2, 3) $$;"

    "CREATE OR REPLACE FUNCTION apply_entry(sender TEXT, what TEXT, body JSON) RETURNS VOID"
    " LANGUAGE plpgsql AS $$ BEGIN CASE what"
    " WHEN 'usage' THEN"
    "  INSERT INTO usage SELECT * FROM json_populate_record(NULL::usage, body)"
    "  ON CONFLICT (peer_id, day, share, model) DO UPDATE SET "
    ADD("input_tokens") "," ADD("output_tokens") "," ADD("cache_read_tokens") ","
    ADD("cache_write_tokens") "," ADD("cache_write_1h_tokens") "," ADD("searches") ","
    ADD("runs") "," ADD("calls") "," ADD("nanodollars") "," ADD("unpriced_tokens") ","
    ADD("estimated_tokens") ";"
    " WHEN 'log' THEN"
    "  INSERT INTO log (time_ms, kind, peer, message, details, host)"
    "  SELECT time_ms, kind, peer, message, details, sender"
    "  FROM json_populate_record(NULL::log, body);"
    "  DELETE FROM log WHERE id <= (SELECT max(id) FROM log) - 20000;"
    " WHEN 'run' THEN"
    "  INSERT INTO runs (id, host, peer_id, peer, idempotency_key, finished_ms, summary, dropped)"
    "  SELECT id, sender, peer_id, peer, idempotency_key, finished_ms, summary, dropped"
    "  FROM json_populate_record(NULL::runs, body) ON CONFLICT (id) DO UPDATE SET"
    "  finished_ms = excluded.finished_ms, summary = excluded.summary, dropped = excluded.dropped;"
    " WHEN 'run gone' THEN DELETE FROM runs WHERE id = body ->> 'id';"
    " WHEN 'workspace' THEN"
    "  INSERT INTO workspaces VALUES (body ->> 'id', sender, (body ->> 'peer_id')::BIGINT)"
    "  ON CONFLICT DO NOTHING;"
    " WHEN 'workspace gone' THEN DELETE FROM workspaces WHERE id = body ->> 'id';"
    " WHEN 'seen' THEN"
    "  UPDATE peers SET last_seen_ms = greatest(last_seen_ms, (body ->> 'last_seen_ms')::BIGINT)"
    "  WHERE id = (body ->> 'id')::BIGINT;"
    " END CASE; END $$;"

    /* Applies each entry that it has not had before, and then the heartbeat, if there is one. False
     * if another server has taken the sender's place. An entry with a value that PostgreSQL
     * refuses must not hold up all that follow. */
    "CREATE OR REPLACE FUNCTION deliver(sender TEXT, process TEXT, entries JSON, beat JSON)"
    " RETURNS BOOLEAN LANGUAGE plpgsql AS $$ DECLARE own hosts; entry RECORD; BEGIN"
    " IF json_array_length(entries) > 0 THEN PERFORM " LOCK_POOL "; END IF;"
    " INSERT INTO hosts (id) VALUES (sender) ON CONFLICT DO NOTHING;"
    " SELECT * INTO own FROM hosts WHERE id = sender FOR UPDATE;"
    " IF own.instance <> process THEN RETURN FALSE; END IF;"
    " FOR entry IN SELECT * FROM json_to_recordset(entries) AS e (id BIGINT, kind TEXT, body TEXT)"
    "  WHERE e.id > own.delivered ORDER BY e.id LOOP"
    "  BEGIN PERFORM apply_entry(sender, entry.kind, entry.body::JSON);"
    "  EXCEPTION WHEN data_exception THEN"
    "   INSERT INTO log (time_ms, kind, message, details, host) VALUES (now_ms(), 'server',"
    "    format('an entry of kind %s was not recorded: error %s', entry.kind, SQLSTATE), '{}',"
    "    sender);"
    "  END;"
    "  own.delivered = entry.id;"
    " END LOOP;"
    " IF beat IS NULL THEN UPDATE hosts SET delivered = own.delivered WHERE id = sender;"
    " ELSE UPDATE hosts SET delivered = own.delivered, instance = process, seen_ms = now_ms(),"
    "  claims = (beat -> 'claims')::JSONB, report = beat -> 'report'"
    "  WHERE id = sender;"
    " END IF;"
    " RETURN TRUE; END $$;";
/* clang-format on */

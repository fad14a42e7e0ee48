/* server/store/sql_internal.h: how the store's own files talk to SQLite: a statement in, JSON rows
 * out. */
#pragma once

#include "server/store/store.h"

struct sql_value {
    enum { SQL_END, SQL_TEXT, SQL_INTEGER, SQL_JSON } type;
    const char *text;
    int64_t integer;
    const json_t *json;
};

/* NULL text is SQL's NULL. */
#define sql_text(value) ((struct sql_value){.type = SQL_TEXT, .text = (value)})
#define sql_integer(value) ((struct sql_value){.type = SQL_INTEGER, .integer = (value)})
#define sql_json(value) ((struct sql_value){.type = SQL_JSON, .json = (value)})
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {.type = SQL_END}})

/* `statement` is a string literal: it is prepared once and found again by its address. `values`
 * may be NULL. A row is an object; a column declared JSON is parsed and a BOOLEAN is true or false.
 * A broken UNIQUE rule is ERROR_CONFLICT. */
MUST_CHECK bool sql_rows(struct store *store, const char *statement, const struct sql_value *values,
                         json_t **out, struct error *err);
/* The first row, or NULL. */
MUST_CHECK bool sql_row(struct store *store, const char *statement, const struct sql_value *values,
                        json_t **out, struct error *err);
/* The same for settings, peers and shares, with one value or none. Within CACHE_SCOPE the row may
 * come from the cache. */
MUST_CHECK bool sql_setting_row(struct store *store, const char *statement, const char *value,
                                json_t **out, struct error *err);
/* For a write to such a row that raises no revision. */
void sql_empty_cache(struct store *store);
MUST_CHECK bool sql_run(struct store *store, const char *statement, const struct sql_value *values,
                        struct error *err);
/* Adds each row's column "id". */
MUST_CHECK bool sql_ids(struct store *store, const char *statement, const struct sql_value *values,
                        struct string_list *out, struct error *err);
/* The first row's column "sum". */
MUST_CHECK bool sql_sum(struct store *store, const char *statement, uint64_t *out,
                        struct error *err);

/* For usage, the log and the list of everyone's runs: in a pool these run on its database, so the
 * statement must suit PostgreSQL too. They may wait for some seconds, and give ERROR_NO_DATABASE.
 * The store's mutex may be held only by store_begin_change. */
MUST_CHECK bool sql_shared_rows(struct store *store, const char *statement,
                                const struct sql_value *values, json_t **out, struct error *err);
MUST_CHECK bool sql_shared_row(struct store *store, const char *statement,
                               const struct sql_value *values, json_t **out, struct error *err);
MUST_CHECK bool sql_shared_run(struct store *store, const char *statement,
                               const struct sql_value *values, struct error *err);

/* As store_begin_change and store_end_change, for what is this machine's alone. It needs no pool.
 */
MUST_CHECK bool sql_begin_own_change(struct store *store, struct error *err);
MUST_CHECK bool sql_end_own_change(struct store *store, bool succeeded, struct error *err);

/* The revision at which a share last lost a key. */
#define KEY_DROPPED_FACT "'key_dropped'"

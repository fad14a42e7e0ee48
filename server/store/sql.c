#include "server/store/sql_internal.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/store/store_internal.h"

static sqlite3_stmt *prepare(struct store *store, const char *text) {
    for (size_t i = 0; i < store->prepared_count; i++)
        if (store->prepared[i].text == text)
            return store->prepared[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->database, text, -1, &statement, NULL) != SQLITE_OK)
        return NULL;
    store->prepared = memory_make_room(store->prepared, store->prepared_count,
                                       &store->prepared_capacity, sizeof *store->prepared);
    store->prepared[store->prepared_count++] = (struct prepared){text, statement};
    return statement;
}

static void bind_values(sqlite3_stmt *statement, const struct sql_value *values) {
    for (int place = 1; values && values->type != SQL_END; values++, place++)
        if (values->type == SQL_INTEGER)
            sqlite3_bind_int64(statement, place, values->integer);
        else if (values->type == SQL_JSON && values->json)
            sqlite3_bind_text(statement, place, json_to_text(values->json), -1, memory_free);
        else
            sqlite3_bind_text(statement, place, values->text, -1, SQLITE_STATIC);
}

static json_t *read_column(sqlite3_stmt *statement, int column) {
    const char *declared = sqlite3_column_decltype(statement, column);
    if (text_equal(declared, "BOOLEAN"))
        return json_boolean(sqlite3_column_int(statement, column));
    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text && text_equal(declared, "JSON") ? json_parse(text, strlen(text)) : json_text(text);
}

static json_t *read_row(sqlite3_stmt *statement) {
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++)
        json_object_set_new(row, sqlite3_column_name(statement, column),
                            read_column(statement, column));
    return row;
}

static bool run_once(struct store *store, const char *statement, const struct sql_value *values,
                     json_t **out, struct error *err) {
    sqlite3_stmt *prepared = prepare(store, statement);
    if (!prepared)
        return connection_failed(store, err);
    bind_values(prepared, values);

    AUTO_JSON json_t *rows = json_array();
    int step = 0;
    while ((step = sqlite3_step(prepared)) == SQLITE_ROW)
        json_array_append_new(rows, read_row(prepared));
    bool done = step == SQLITE_DONE || connection_failed(store, err);
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    if (done)
        *out = STEAL(rows);
    return done;
}

bool sql_rows(struct store *store, const char *statement, const struct sql_value *values,
              json_t **out, struct error *err) {
    LOCK_SCOPE(&store->mutex);
    /* On a full disk the write-ahead log's own room can be used again. */
    return run_once(store, statement, values, out, err) ||
           (err->code == ERROR_DISK_FULL && store->change_depth == 0 &&
            connection_checkpoint(store) && run_once(store, statement, values, out, err));
}

bool sql_row(struct store *store, const char *statement, const struct sql_value *values,
             json_t **out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_rows(store, statement, values, &rows, err))
        return false;
    *out = json_incref(json_array_get(rows, 0));
    return true;
}

bool sql_run(struct store *store, const char *statement, const struct sql_value *values,
             struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    return sql_rows(store, statement, values, &rows, err);
}

bool sql_ids(struct store *store, const char *statement, const struct sql_value *values,
             struct string_list *out, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_rows(store, statement, values, &rows, err))
        return false;
    for (size_t i = 0; i < json_array_size(rows); i++)
        string_list_add(out, json_get_text(json_array_get(rows, i), "id"));
    return true;
}

bool sql_sum(struct store *store, const char *statement, uint64_t *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, statement, NULL, &row, err))
        return false;
    *out = (uint64_t)json_get_integer(row, "sum");
    return true;
}

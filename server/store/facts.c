#include "server/store/facts.h"

#include "base/text.h"
#include "server/store/sql_internal.h"

bool facts_get(struct store *store, const char *name, char **out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT value FROM facts WHERE name = ?", SQL_VALUES(sql_text(name)), &row,
                 err))
        return false;
    *out = text_copy(json_get_text(row, "value"));
    return true;
}

bool facts_set(struct store *store, const char *name, const char *value, struct error *err) {
    if (!sql_begin_own_change(store, err))
        return false;
    bool set = sql_run(store, "REPLACE INTO facts VALUES (?, ?)",
                       SQL_VALUES(sql_text(name), sql_text(value)), err);
    return sql_end_own_change(store, set, err);
}

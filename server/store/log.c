#include "server/store/log.h"

#include "base/os/system.h"
#include "server/store/sql_internal.h"

#include <stdarg.h>

void log_add(struct store *store, const char *kind, const char *peer, json_t *details,
             const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    AUTO_JSON json_t *owned = details ? details : json_object();
    struct error err;
    if (!sql_run(store, "INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?)",
                 SQL_VALUES(sql_integer(os_now_ms()), sql_text(kind), sql_text(peer),
                            sql_text(message), sql_json(owned)),
                 &err) ||
        !sql_run(store, "DELETE FROM log WHERE id <= (SELECT max(id) FROM log) - ?",
                 SQL_VALUES(sql_integer(LOG_MOST_ENTRIES)), &err))
        fprintf(stderr, "guestroom: cannot write the log: %s\n", err.message);
}

bool log_list(struct store *store, int64_t after, int most, json_t **out, struct error *err) {
    return sql_shared_rows(store,
                           "SELECT * FROM (SELECT * FROM log WHERE id > ? ORDER BY id DESC LIMIT ?)"
                           " AS newest ORDER BY id",
                           SQL_VALUES(sql_integer(after), sql_integer(most)), out, err);
}

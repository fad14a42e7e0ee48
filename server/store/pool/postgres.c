#include "server/store/pool/postgres_internal.h"

#include "base/memory.h"
#include "base/os/library.h"
#include "base/os/socket.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"

#include <ctype.h>

#define WAIT_SECONDS "5"
enum { WAIT_MS = 5000, MOST_VALUES = 16 };

/* A host that freezes within a transaction loses its locks before the others' patience ends. */
static const char session_settings[] =
    "SET statement_timeout = '4500ms'; SET idle_in_transaction_session_timeout = '3s';"
    "SET default_transaction_isolation = 'read committed'";

/* libpq brings a dozen more libraries, which would slow the start of every command. So it is
 * loaded on demand, and the little of libpq-fe.h that is used stands here. Its ABI is fixed. */
struct result;
enum { CONNECTION_OK = 0, PGRES_COMMAND_OK = 1, PGRES_TUPLES_OK = 2, PG_DIAG_MESSAGE = 'M' };
enum { BOOL = 16, INT8 = 20, INT4 = 23, TEXT = 25, JSON = 114, NUMERIC = 1700, JSONB = 3802 };

/* clang-format off */
#define LIBPQ_FUNCTIONS(F)                                                                         \
    F(void *, conninfoParse, const char *, char **)                                                \
    F(void, conninfoFree, void *)                                                                  \
    F(struct postgres *, connectdbParams, const char *const *, const char *const *, int)           \
    F(int, status, const struct postgres *)                                                        \
    F(char *, errorMessage, const struct postgres *)                                               \
    F(const char *, parameterStatus, const struct postgres *, const char *)                        \
    F(void *, setNoticeProcessor, struct postgres *, void (*)(void *, const char *), void *)       \
    F(int, setnonblocking, struct postgres *, int)                                                 \
    F(int, socket, const struct postgres *)                                                        \
    F(void, finish, struct postgres *)                                                             \
    F(int, sendQuery, struct postgres *, const char *)                                             \
    F(int, sendQueryParams, struct postgres *, const char *, int, const unsigned *,                \
      const char *const *, const int *, const int *, int)                                          \
    F(int, flush, struct postgres *)                                                               \
    F(int, consumeInput, struct postgres *)                                                        \
    F(int, isBusy, struct postgres *)                                                              \
    F(struct result *, getResult, struct postgres *)                                               \
    F(int, resultStatus, const struct result *)                                                    \
    F(char *, resultErrorField, const struct result *, int)                                        \
    F(int, ntuples, const struct result *)                                                         \
    F(int, nfields, const struct result *)                                                         \
    F(char *, fname, const struct result *, int)                                                   \
    F(unsigned, ftype, const struct result *, int)                                                 \
    F(int, getisnull, const struct result *, int, int)                                             \
    F(char *, getvalue, const struct result *, int, int)                                           \
    F(void, clear, struct result *)
#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__);
#define FIND(type, name, ...)                                                                      \
    pq.name = (type (*)(__VA_ARGS__))library_find(library, "PQ" #name);                            \
    is_loaded &= pq.name != NULL;
/* clang-format on */

static struct { LIBPQ_FUNCTIONS(DECLARE) } pq;
static bool is_loaded;

static void load_libpq(void) {
    static const char *const names[] = {
        "libpq.so.5", "libpq.dll", "/opt/homebrew/opt/libpq/lib/libpq.5.dylib",
        "/usr/local/opt/libpq/lib/libpq.5.dylib", "/usr/local/lib/libpq.5.dylib"};
    size_t first = text_equal(os_name(), "linux") ? 0 : text_equal(os_name(), "windows") ? 1 : 2;
    void *library = library_load(names[first]);
    for (size_t i = first + 1; !library && first == 2 && i < COUNT_OF(names); i++)
        library = library_load(names[i]);
    if (!library)
        return;
    is_loaded = true;
    LIBPQ_FUNCTIONS(FIND)
}

static bool fail(const char *cause, struct error *err) {
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, cause, " \t\n");
    AUTO_FREE char *line = string_list_join(&words, " ");
    return error_set(err, ERROR_NO_DATABASE, "cannot use the pool's database: %s", line);
}

/* libpq quotes a URL that it can't parse, and takes part of a password with a bare @ or / for the
 * host or the port, which it quotes too. */
static bool check_url(const char *url, struct error *err) {
    if (text_starts_with(url, "postgres://") || text_starts_with(url, "postgresql://")) {
        const char *rest = strstr(url, "://") + strlen("://");
        rest += strcspn(rest, "@/");
        void *options = *rest && strchr(rest + 1, '@') ? NULL : pq.conninfoParse(url, NULL);
        pq.conninfoFree(options);
        if (options)
            return true;
    }
    return error_set(err, ERROR_USAGE,
                     "the database's URL must be like postgres://USER:PASSWORD@HOST:PORT/NAME, "
                     "with only libpq's options after a ?; within a password or any other part, "
                     "write @ as %%40, / as %%2F and %% as %%25");
}

static void drop_notice(void *context, const char *message) {
    (void)context, (void)message;
}

static bool set_up(struct postgres *connection, struct error *err) {
    if (pq.status(connection) != CONNECTION_OK || pq.setnonblocking(connection, true) != 0)
        return fail(pq.errorMessage(connection), err);
    if (!text_equal(pq.parameterStatus(connection, "server_encoding"), "UTF8"))
        return fail("its encoding is not UTF8; make one with `createdb -E UTF8 -T template0`", err);
    pq.setNoticeProcessor(connection, drop_notice, NULL);
    AUTO_JSON json_t *none = NULL;
    return postgres_rows(connection, session_settings, NULL, &none, err);
}

bool postgres_connect(const char *url, struct postgres **out, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libpq);
    if (!is_loaded)
        return error_set(err, ERROR_NO_DATABASE,
                         "a pool needs libpq, PostgreSQL's client library, which can't be loaded; "
                         "install it with `apt install libpq5` or `brew install libpq`, or put "
                         "libpq.dll beside guestroom.exe");
    if (!check_url(url, err))
        return false;
    /* The URL overrides what stands before it. */
    const char *const names[] = {"connect_timeout", "application_name", "dbname", "client_encoding",
                                 NULL};
    const char *const values[] = {WAIT_SECONDS, "guestroom", url, "UTF8", NULL};
    struct postgres *connection = pq.connectdbParams(names, values, true);
    if (!set_up(connection, err)) {
        postgres_close(connection);
        return false;
    }
    *out = connection;
    return true;
}

void postgres_close(struct postgres *connection) {
    if (connection)
        pq.finish(connection);
}

/* SQLite's ? and ?1 are $1 here. No statement has a question mark otherwise. */
static char *with_numbered_values(const char *statement) {
    struct buffer text = {0};
    for (int count = 0; *statement; statement++)
        if (*statement != '?')
            buffer_add_byte(&text, *statement);
        else if (isdigit((unsigned char)statement[1]))
            buffer_add_byte(&text, '$');
        else
            buffer_format(&text, "$%d", ++count);
    return buffer_take(&text);
}

static char *value_as_text(const struct sql_value *value) {
    if (value->type == SQL_INTEGER)
        return text_format("%lld", (long long)value->integer);
    if (value->type == SQL_JSON)
        return value->json ? json_to_text(value->json) : NULL;
    if (!value->text)
        return NULL;
    struct buffer text = {0};
    utf8_add_repaired(&text, value->text, strlen(value->text));
    return buffer_take(&text);
}

static bool send_statement(struct postgres *connection, const char *statement,
                           const struct sql_value *values) {
    if (!values)
        return pq.sendQuery(connection, statement);
    static const unsigned type_of[] = {[SQL_TEXT] = TEXT, [SQL_INTEGER] = INT8, [SQL_JSON] = JSON};
    unsigned types[MOST_VALUES];
    char *texts[MOST_VALUES];
    int count = 0;
    for (; count < MOST_VALUES && values[count].type != SQL_END; count++) {
        types[count] = type_of[values[count].type];
        texts[count] = value_as_text(&values[count]);
    }
    AUTO_FREE char *numbered = with_numbered_values(statement);
    bool sent = pq.sendQueryParams(connection, numbered, count, types, (const char *const *)texts,
                                   NULL, NULL, 0);
    while (count > 0)
        memory_free(texts[--count]);
    return sent;
}

static bool await_result(struct postgres *connection, int64_t end_ms, struct error *err) {
    for (int unsent = 0; (unsent = pq.flush(connection)) != 0 || pq.isBusy(connection);) {
        struct socket_watch watch = {pq.socket(connection), .read = true, .write = unsent > 0};
        if (unsent >= 0 && !socket_wait(&watch, 1, LARGER(end_ms - os_steady_ms(), 0)) &&
            os_steady_ms() >= end_ms)
            return fail("it has not answered for " WAIT_SECONDS " seconds", err);
        if (unsent < 0 || !pq.consumeInput(connection))
            return fail(pq.errorMessage(connection), err);
    }
    return true;
}

/* NULL for JSON that can't be parsed. */
static json_t *read_value(const struct result *result, int row, int column) {
    const char *text = pq.getvalue(result, row, column);
    if (pq.getisnull(result, row, column))
        return json_null();
    switch (pq.ftype(result, column)) {
    case BOOL:
        return json_boolean(*text == 't');
    case INT4:
    case INT8:
    case NUMERIC:
        return json_integer(strtoll(text, NULL, 10));
    case JSON:
    case JSONB:
        return json_parse(text, strlen(text));
    default:
        return json_text(text);
    }
}

static bool read_rows(struct postgres *connection, const struct result *result, json_t *rows,
                      struct error *err) {
    int status = pq.resultStatus(result);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
        /* The rest of the message may quote values. */
        const char *message = pq.resultErrorField(result, PG_DIAG_MESSAGE);
        return fail(message ? message : pq.errorMessage(connection), err);
    }
    json_array_clear(rows);
    for (int row = 0; row < pq.ntuples(result); row++) {
        json_t *object = json_object();
        json_array_append_new(rows, object);
        for (int column = 0; column < pq.nfields(result); column++)
            if (json_object_set_new(object, pq.fname(result, column),
                                    read_value(result, row, column)) != 0)
                return fail("it holds JSON that can't be read", err);
    }
    return true;
}

bool postgres_rows(struct postgres *connection, const char *statement,
                   const struct sql_value *values, json_t **out, struct error *err) {
    if (!send_statement(connection, statement, values))
        return fail(pq.errorMessage(connection), err);
    AUTO_JSON json_t *rows = json_array();
    for (int64_t end_ms = os_steady_ms() + WAIT_MS; await_result(connection, end_ms, err);) {
        struct result *result = pq.getResult(connection);
        if (!result) {
            *out = STEAL(rows);
            return true;
        }
        bool read = read_rows(connection, result, rows, err);
        pq.clear(result);
        if (!read)
            return false;
    }
    return false;
}

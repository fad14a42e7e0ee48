#include "server/store/admin_secrets.h"

#include "auth/token.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "server/store/facts.h"
#include "server/store/sql_internal.h"

#define FACT_METRICS_TOKEN "metrics_token"

enum { CODE_BYTES = 16, METRICS_TOKEN_BYTES = 32 };

/* A code is a fact whose value is the time at which it expires. */
static char *fact_of_code(const char *code) {
    AUTO_FREE char *hash = token_hash(code);
    return text_format("sign_in:%s", hash);
}

static bool forget_old_codes(struct store *store, struct error *err) {
    return sql_run(store, "DELETE FROM facts WHERE name GLOB 'sign_in:*' AND value + 0 < ?",
                   SQL_VALUES(sql_integer(os_now_ms())), err);
}

bool sign_in_code_new(struct store *store, char **out, struct error *err) {
    AUTO_FREE char *code = random_hex(CODE_BYTES);
    AUTO_FREE char *name = fact_of_code(code);
    int64_t expires_ms = os_now_ms() + SIGN_IN_CODE_MINUTES * INT64_C(60000);
    if (!forget_old_codes(store, err) ||
        !sql_run(store, "INSERT INTO facts VALUES (?, ?)",
                 SQL_VALUES(sql_text(name), sql_integer(expires_ms)), err))
        return false;
    *out = STEAL(code);
    return true;
}

bool sign_in_code_spend(struct store *store, const char *code, struct error *err) {
    /* Only the server spends codes, so this keeps two callers from sharing one. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCK_SCOPE(&mutex);
    AUTO_FREE char *name = fact_of_code(code);
    AUTO_FREE char *expiry = NULL;
    if (!forget_old_codes(store, err) || !facts_get(store, name, &expiry, err))
        return false;
    if (!expiry)
        return error_set(err, ERROR_UNAUTHORIZED,
                         "this link was used already, or is over %d minutes old; `guestroom "
                         "settings` prints a new one",
                         SIGN_IN_CODE_MINUTES);
    return sql_run(store, "DELETE FROM facts WHERE name = ?", SQL_VALUES(sql_text(name)), err);
}

bool metrics_token_get(struct store *store, bool renew, char **out, struct error *err) {
    AUTO_FREE char *fresh = random_hex(METRICS_TOKEN_BYTES);
    return sql_run(store,
                   renew ? "REPLACE INTO facts VALUES (?, ?)"
                         : "INSERT OR IGNORE INTO facts VALUES (?, ?)",
                   SQL_VALUES(sql_text(FACT_METRICS_TOKEN), sql_text(fresh)), err) &&
           facts_get(store, FACT_METRICS_TOKEN, out, err);
}

bool metrics_token_check(struct store *store, const char *token, struct error *err) {
    AUTO_FREE char *known = NULL;
    if (!facts_get(store, FACT_METRICS_TOKEN, &known, err))
        return false;
    /* The time that it takes to compare two hashes says nothing about the token. */
    AUTO_FREE char *wanted = known ? token_hash(known) : NULL;
    AUTO_FREE char *given = token ? token_hash(token) : NULL;
    return text_equal(wanted, given) ||
           error_set(err, ERROR_UNAUTHORIZED,
                     "send the token that `guestroom settings --metrics` prints, as "
                     "\"Authorization: Bearer TOKEN\"");
}

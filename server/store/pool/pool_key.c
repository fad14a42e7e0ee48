#include "server/store/pool/pool_key.h"

#include "server/store/pool/link_internal.h"

static const char purpose[] = "TLS key";

bool pool_key_load(struct store *store, struct identity *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!link_row(store->pool, "SELECT certificate, key FROM guestroom", NULL, &row, err))
        return false;
    const char *certificate = json_get_text(row, "certificate");
    AUTO_FREE char *key = seal_open(&store->pool->key, purpose, json_get_text(row, "key"));
    return !certificate || (key && identity_from_text(certificate, key, out) == PAIR_GOOD) ||
           error_set(err, ERROR_CORRUPT_STATE,
                     "the pool's TLS key is damaged; restore the database from a backup");
}

bool pool_key_save(struct store *store, const struct identity *identity, bool replaces,
                   struct error *err) {
    AUTO_FREE char *sealed = seal_text(&store->pool->key, purpose, identity->key);
    return link_run(
        store->pool, "UPDATE guestroom SET certificate = ?, key = ? WHERE key IS NULL OR ? = 1",
        SQL_VALUES(sql_text(identity->certificate), sql_text(sealed), sql_integer(replaces)), err);
}

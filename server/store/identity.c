#include "server/store/identity.h"

#include "base/text.h"
#include "server/store/facts.h"
#include "server/store/peers.h"
#include "server/store/pool/pool_key.h"

bool store_identity(struct store *store, struct identity *out, struct error *err) {
    if (!store_is_pooled(store))
        return identity_own(store_folder(store), out, err);
    if (!pool_key_load(store, out, err))
        return false;
    /* Of two first hosts, both get the one that was stored first. */
    AUTO_IDENTITY struct identity fresh = {0};
    return out->pin || (identity_new(&fresh, err) && pool_key_save(store, &fresh, false, err) &&
                        pool_key_load(store, out, err));
}

static bool replace_identity(struct store *store, const struct identity *identity,
                             struct error *err) {
    AUTO_IDENTITY struct identity old = {0};
    AUTO_JSON json_t *peers = NULL;
    if (!pool_key_load(store, &old, err) || !peers_list(store, &peers, err))
        return false;
    if (json_array_size(peers) > 0 && !text_equal(old.pin, identity->pin))
        return error_set(err, ERROR_CONFLICT,
                         "the pool's invites pin another key than that of --key; leave out --cert "
                         "and --key, or give a certificate for the pool's key");
    return pool_key_save(store, identity, true, err);
}

bool store_adopt_identity(struct store *store, const struct identity *identity, struct error *err) {
    return !store_is_pooled(store) ||
           (store_begin_change(store, err) &&
            store_end_change(store, replace_identity(store, identity, err), err));
}

bool store_shown_identity(struct store *store, struct identity *out, struct error *err) {
    AUTO_FREE char *pin = NULL;
    AUTO_FREE char *expiry = NULL;
    /* The last server may have been given a certificate of the operator's. */
    if (!facts_get(store, FACT_PIN, &pin, err) ||
        !facts_get(store, FACT_CERTIFICATE_EXPIRES, &expiry, err))
        return false;
    if (!pin || !expiry || store_is_pooled(store))
        return store_identity(store, out, err);
    *out = (struct identity){.pin = STEAL(pin), .expires_ms = strtoll(expiry, NULL, 10)};
    return true;
}

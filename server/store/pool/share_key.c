/* Seals and opens the API keys of a pool's shares. */
#include "server/store/pool_internal.h"

#include "base/text.h"
#include "server/store/pool/link_internal.h"

/* Whoever can write to the database must not be able to send a key to another address. */
static char *purpose_of(const char *name, const char *base_url) {
    return text_format("key of %s for %s", name, base_url ? base_url : "");
}

char *share_key_seal(const struct pool *pool, const char *name, const char *base_url,
                     const char *key) {
    AUTO_FREE char *purpose = purpose_of(name, base_url);
    return key ? seal_text(&pool->key, purpose, key) : NULL;
}

char *share_key_open(const struct pool *pool, const char *name, const char *base_url,
                     const char *sealed) {
    AUTO_FREE char *purpose = purpose_of(name, base_url);
    return seal_open(&pool->key, purpose, sealed);
}

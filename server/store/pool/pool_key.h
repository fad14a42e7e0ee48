/* server/store/pool/pool_key.h: a pool's certificate and TLS key, as its database holds them. */
#pragma once

#include "auth/identity.h"
#include "server/store/store.h"

/* Leaves *out as it is if the pool has none yet. */
MUST_CHECK bool pool_key_load(struct store *store, struct identity *out, struct error *err);
MUST_CHECK bool pool_key_save(struct store *store, const struct identity *identity, bool replaces,
                              struct error *err);

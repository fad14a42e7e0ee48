/* server/store/identity.h: the certificate and key that a host presents, or all hosts of a pool. */
#pragma once

#include "auth/identity.h"
#include "server/store/store.h"

/* It is made on first use. */
MUST_CHECK bool store_identity(struct store *store, struct identity *out, struct error *err);
/* A server is about to use the operator's own. In a pool that becomes everyone's, or gives
 * ERROR_CONFLICT if peers have pinned another key. */
MUST_CHECK bool store_adopt_identity(struct store *store, const struct identity *identity,
                                     struct error *err);

/* The pin and the expiry alone, of what peers are shown. */
MUST_CHECK bool store_shown_identity(struct store *store, struct identity *out, struct error *err);

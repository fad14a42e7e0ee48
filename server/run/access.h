/* server/run/access.h: whether a peer may use something that the host lends, right now.
 * Work in progress asks again whenever the service's revision moves. */
#pragma once

#include "policy/share.h"
#include "server/store/peers.h"

/* ERROR_SHARING_OFF, or ERROR_UNAUTHORIZED for a peer that has been revoked. */
MUST_CHECK bool access_check(struct store *store, const struct peer *peer, struct error *err);

/* The same, then ERROR_NOT_SHARED, which lists what is shared instead. */
MUST_CHECK bool access_share(struct store *store, const struct peer *peer, enum share_kind kind,
                             const char *name, struct share *out, struct error *err);

/* Whether a check failed only because the store could not be read just now. That is no refusal:
 * work in progress goes on, and asks again. */
bool access_is_unknown(const struct error *err);

/* Adds the names of what is shared and switched on. */
MUST_CHECK bool access_shared_names(struct store *store, enum share_kind kind,
                                    struct string_list *out, struct error *err);

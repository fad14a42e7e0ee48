/* server/run/access.h: whether a peer may use something that the host lends, right now.
 * Work in progress asks again whenever the service's revision moves. */
#pragma once

#include "policy/share.h"
#include "server/store/peers.h"

/* ERROR_SHARING_OFF, or ERROR_UNAUTHORIZED for a peer that was revoked or has expired. */
MUST_CHECK bool access_check(struct store *store, const struct peer *peer, struct error *err);

/* The same, then ERROR_NOT_SHARED, which lists what is shared instead. *out has only the models
 * that this peer may use. */
MUST_CHECK bool access_share(struct store *store, const struct peer *peer, enum share_kind kind,
                             const char *name, struct share *out, struct error *err);

/* For work that began earlier: ERROR_MODEL_NOT_ALLOWED if the peer's own list lacks the model. */
MUST_CHECK bool access_model(struct store *store, const struct peer *peer, const char *model,
                             struct error *err);
/* For a request that began earlier: ERROR_UNAUTHORIZED if its token has been replaced since. A run
 * belongs to its peer and not to a token, so it goes on. */
MUST_CHECK bool access_token(struct store *store, const struct peer *peer, struct error *err);

/* Whether a check failed only because the store could not be read just now. That is no refusal:
 * work in progress goes on, and asks again. */
bool access_is_unknown(const struct error *err);

/* Adds the names of what is shared with the peer and switched on. */
MUST_CHECK bool access_shared_names(struct store *store, const struct peer *peer,
                                    enum share_kind kind, struct string_list *out,
                                    struct error *err);

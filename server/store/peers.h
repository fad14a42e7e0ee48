/* server/store/peers.h: who may call the host. Only a token's hash is kept. Changes are logged. */
#pragma once

#include "server/store/store.h"

enum { PEER_NAME_CAPACITY = 65 };

struct peer {
    /* Never used twice, so a new peer of an old name sees nothing of the old one's. */
    int64_t id;
    char name[PEER_NAME_CAPACITY];
};

/* Checks the name, and makes the token. ERROR_CONFLICT if the name is taken. */
MUST_CHECK bool peers_add(struct store *store, const char *name, char **token, struct error *err);
/* Forgets the peer's own policy and limits too. ERROR_NOT_FOUND for an unknown name. */
MUST_CHECK bool peers_revoke(struct store *store, const char *name, struct error *err);

/* ERROR_UNAUTHORIZED unless the token is a peer's. Notes when the peer was last seen. */
MUST_CHECK bool peers_authenticate(struct store *store, const char *token, struct peer *out,
                                   struct error *err);
MUST_CHECK bool peers_find(struct store *store, const char *name, struct peer *out,
                           struct error *err);
/* [{"id", "name", "invited_ms", "last_seen_ms": or null}], by name. */
MUST_CHECK bool peers_list(struct store *store, json_t **out, struct error *err);

/* Always false: says that nobody has this name. */
bool peers_unknown(const char *name, struct error *err);

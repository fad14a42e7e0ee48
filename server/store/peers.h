/* server/store/peers.h: who may call the host. Only a token's hash is kept. Changes are logged. */
#pragma once

#include "server/store/store.h"

enum { PEER_NAME_CAPACITY = 65 };

struct peer {
    /* Never used twice, so a new peer of an old name sees nothing of the old one's. */
    int64_t id;
    char name[PEER_NAME_CAPACITY];
    /* How often its token had been replaced when this was read. */
    int64_t renewals;
    /* 0 for never. */
    int64_t expires_ms;
};

/* Checks the name, and makes the token. ERROR_CONFLICT if the name is taken. */
MUST_CHECK bool peers_add(struct store *store, const char *name, char **token, struct error *err);
/* Replaces the token, and keeps all else. */
MUST_CHECK bool peers_renew(struct store *store, const char *name, char **token, struct error *err);
/* 0 is never. */
MUST_CHECK bool peers_set_expiry(struct store *store, const char *name, int64_t expires_ms,
                                 struct error *err);
/* For a server; call it often. Makes a change of each expiry, so that work in progress ends. */
MUST_CHECK bool peers_note_expiries(struct store *store, struct error *err);
/* Forgets the peer's own policy and limits too. ERROR_NOT_FOUND for an unknown name. */
MUST_CHECK bool peers_revoke(struct store *store, const char *name, struct error *err);

/* ERROR_UNAUTHORIZED unless the token is a peer's, and has not expired. Notes when the peer was
 * last seen. */
MUST_CHECK bool peers_authenticate(struct store *store, const char *token, struct peer *out,
                                   struct error *err);
MUST_CHECK bool peers_find(struct store *store, const char *name, struct peer *out,
                           struct error *err);
/* ERROR_UNAUTHORIZED once the peer's time is up. */
MUST_CHECK bool peers_check_expiry(const struct peer *peer, struct error *err);
/* [{"id", "name", "invited_ms", "last_seen_ms": or null, "expires_ms": or null}], by name. */
MUST_CHECK bool peers_list(struct store *store, json_t **out, struct error *err);

/* Always false: says that nobody has this name. */
bool peers_unknown(const char *name, struct error *err);

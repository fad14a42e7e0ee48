/* server/store/runs.h: which runs there are and whose. A run's "summary" is its result without
 * "answer", "changes", "omitted", "patch" and "denied", which lie in its folder of results/. */
#pragma once

#include "server/store/peers.h"

/* ERROR_CONFLICT if the peer has a run under this key already. `idempotency_key` may be NULL. */
MUST_CHECK bool runs_add(struct store *store, const struct peer *peer, const char *idempotency_key,
                         const json_t *summary, struct error *err);
MUST_CHECK bool runs_update(struct store *store, const json_t *summary, struct error *err);
MUST_CHECK bool runs_finish(struct store *store, const json_t *summary, uint64_t bytes,
                            struct error *err);
MUST_CHECK bool runs_remove(struct store *store, const char *id, struct error *err);

/* ERROR_NOT_FOUND unless the run is this peer's. */
MUST_CHECK bool runs_get(struct store *store, const struct peer *peer, const char *id, json_t **out,
                         struct error *err);
/* The id, or NULL. */
MUST_CHECK bool runs_find_by_key(struct store *store, const struct peer *peer,
                                 const char *idempotency_key, char **out, struct error *err);

/* Summaries, newest first. With a NULL peer, everyone's, each with "peer" too. */
MUST_CHECK bool runs_list(struct store *store, const struct peer *peer, int most, json_t **out,
                          struct error *err);
/* The summaries of those that are queued or running, oldest first, each with "peer". */
MUST_CHECK bool runs_unfinished(struct store *store, json_t **out, struct error *err);

MUST_CHECK bool runs_ids(struct store *store, struct string_list *out, struct error *err);
/* Those that ended before `before_ms`, or whose peer was revoked. */
MUST_CHECK bool runs_expired(struct store *store, int64_t before_ms, struct string_list *out,
                             struct error *err);
MUST_CHECK bool runs_disk_bytes(struct store *store, uint64_t *out, struct error *err);

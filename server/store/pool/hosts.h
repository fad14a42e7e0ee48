/* server/store/pool/hosts.h: the hosts of a pool, and which of them holds what.
 *
 * As JSON a host is {"id", "name": its machine's, "version", "started_ms", "seen_ms", "silent_ms",
 * "state": "up", "stopped" or "lost", "own", "report"}. Times are by the database's clock. */
#pragma once

#include "server/store/peers.h"

/* NULL outside a pool. It is kept in the state folder. */
const char *hosts_own_id(const struct store *store);
/* Takes `report`, an object, for this host's heartbeats to carry. It does not wait. */
void hosts_announce(struct store *store, json_t *report);

/* All that have ever served, by name; none outside a pool. */
MUST_CHECK bool hosts_of_pool(struct store *store, json_t **out, struct error *err);

enum held_kind { HELD_RUN, HELD_WORKSPACE };
/* The host that has this of the peer's, or with a NULL peer of anyone's. NULL if none has, or
 * outside a pool. */
MUST_CHECK bool hosts_find_holder(struct store *store, enum held_kind kind, const struct peer *peer,
                                  const char *id, json_t **out, struct error *err);

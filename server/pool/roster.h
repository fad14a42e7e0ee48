/* server/pool/roster.h: a pool's hosts, as its operator sees them. */
#pragma once

#include "server/store/store.h"

/* JSON's null outside a pool. Otherwise {"urls", "hosts": [{"id", "name", "version", "own",
 * "seen_ms", "state", "url", "isolation", "running", "waiting", "runs_at_once"}]}. The state is a
 * readiness, "stopped" or "silent", and the last two have no load. */
MUST_CHECK bool roster_describe(struct store *store, json_t **out, struct error *err);

/* Removes a host that is not up, by its name or the start of its id. Logged. */
MUST_CHECK bool roster_forget(struct store *store, const char *typed, struct error *err);

/* server/store/pool/heartbeat.h: a server's thread for its pool. It keeps the replica current,
 * delivers the outbox, says that the host is alive, and connects again after an outage. Outside a
 * pool there is none. */
#pragma once

#include "server/store/store.h"

/* With the state folder locked, and before other threads use the store. */
MUST_CHECK bool heartbeat_start(struct store *store, struct error *err);
/* After they have ended. It does nothing if the start failed. */
void heartbeat_stop(struct store *store);

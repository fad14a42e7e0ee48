/* server/store/pool/outbox_internal.h: what this machine has yet to tell its pool: usage, the log,
 * and which runs and workspaces it has. Entries wait in guestroom.db, so they outlast an outage and
 * a restart. They are numbered, and the database applies each number once, whoever sends it. */
#pragma once

#include "server/store/store.h"

/* Makes the triggers that fill it, once the replica's tables are there. */
MUST_CHECK bool outbox_open(struct store *store, struct error *err);
/* With `beats`, this host's claims and report follow the last entry in its transaction. */
MUST_CHECK bool outbox_deliver(struct store *store, bool beats, struct error *err);

/* For a change, whose entries belong in its own transaction: the number of the last entry before
 * it, and then the move of all that came after. */
MUST_CHECK bool outbox_last_entry(struct store *store, int64_t *out, struct error *err);
MUST_CHECK bool outbox_move_after(struct store *store, int64_t last_entry, struct error *err);

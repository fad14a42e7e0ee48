/* server/store/pool/split_internal.h: parts the settings into the pool's and this machine's, and
 * puts them together again. Programs' paths, logins and lent toolchains stay on the machine, in one
 * of its facts.
 *
 * Whole settings are {"host": [row], "peers": [row], "shares": [row]}, as guestroom.db has them. */
#pragma once

#include "server/store/store.h"

/* Makes whole settings of the pool's rows, in place. */
MUST_CHECK bool split_join(struct store *store, json_t *settings, struct error *err);
/* The present ones: the replica's, or the file's if there is no replica. */
MUST_CHECK bool split_read(struct store *store, json_t **out, struct error *err);
/* Within a transaction on each side: stores where the present ones differ from `before`, and raises
 * the pool's revision. Without `before` they are the file's, whose keys it seals. */
MUST_CHECK bool split_save(struct store *store, const json_t *before, struct error *err);

/* server/store/pool/replica_internal.h: the pool's settings, peers and shares, in this process's
 * memory. server/store/pool_internal.h has what the rest of the store calls. */
#pragma once

#include "server/store/store.h"

enum { POOL_FORMAT = 1 };

/* Makes its tables, which are empty until replica_refresh. */
MUST_CHECK bool replica_open(struct store *store, struct error *err);
/* Of the row of the table guestroom: its format is not newer, and it is the pool `id`, if that is
 * not NULL. */
MUST_CHECK bool replica_check_source(const json_t *row, const char *id, struct error *err);

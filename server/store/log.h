/* server/store/log.h: the operator's record. It holds no prompt, file content or secret, and only
 * the newest LOG_MOST_ENTRIES entries. */
#pragma once

#include "server/store/store.h"

enum { LOG_MOST_ENTRIES = 20000 };

/* `kind` is "server", "setting", "run", "refused", "relay" or "blocked". `peer` may be NULL. Takes
 * `details`, an object or NULL. A log that can't be written stops nothing. */
void log_add(struct store *store, const char *kind, const char *peer, json_t *details,
             const char *format, ...) PRINTF_LIKE(5);

/* The newest `most` entries whose id is above `after`, oldest first:
 * [{"id", "time_ms", "kind", "peer", "message", "details"}]. */
MUST_CHECK bool log_list(struct store *store, int64_t after, int most, json_t **out,
                         struct error *err);

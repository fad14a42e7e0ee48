/* server/doctor/checks.h: looks for all that would stop or weaken a peer's run. */
#pragma once

#include "server/store/store.h"

/* `online` asks each provider whether it takes its key, and needs model_calls_init. *out is
 *   {"healthy": none failed, "isolation": as overview_isolation, "sandbox_test": its report or
 * null, "checks": [{"name", "status": "ok", "warning" or "failed", "message", "remedy": or null}]}
 */
MUST_CHECK bool checks_run(struct store *store, bool online, json_t **out, struct error *err);

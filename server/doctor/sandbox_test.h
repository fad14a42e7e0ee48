/* server/doctor/sandbox_test.h: runs a harmless script as a peer's agent would be run, against
 * canaries set up for the purpose. Nothing leaves the machine. */
#pragma once

#include "server/store/store.h"

/* Under the host's present policy, or that of `peer` if it is not NULL. *out is
 *   {"isolation", "passed", "note": how the test differed from a real run, or null,
 *    "attempts": [{"name", "action": "read a file in your home folder",
 *                  "could": null if it could not be tried, "verdict", "why": it is open, or null}]}
 * A verdict is "ok", "open" (it could, as the report admits), "failed" (not what the report
 * promises) or "untested". Fails, with ERROR_NO_JAIL for one, if a run would. */
MUST_CHECK bool sandbox_test(struct store *store, const char *peer, json_t **out,
                             struct error *err);

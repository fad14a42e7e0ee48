/* server/pool/lost_run.h: what is said of a run whose host is down. */
#pragma once

#include "server/http/request.h"

/* Reroutes a request about that run to what the directory knows of it: that it was interrupted,
 * and has no edits. A run that had ended is waited for first, in case its host comes back. */
MUST_CHECK bool lost_run_answer(struct request *request, const char *id, const json_t *host,
                                struct error *err);

/* Records that for each unfinished run of a host that is down. */
MUST_CHECK bool lost_runs_interrupt(struct store *store, const json_t *host, struct error *err);

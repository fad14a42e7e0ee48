/* client/run/fetch_edits.h: brings a finished run's edits home, where they no longer depend on the
 * host. */
#pragma once

#include "client/remote/remote.h"

MUST_CHECK bool fetch_edits(struct remote *remote, json_t *run, const json_t *result,
                            struct error *err);

/* For a run that was left before it ended, by a lost connection or a kill; it does nothing for any
 * other. ERROR_NOT_FINISHED if it goes on, and ERROR_NOT_FOUND, once, if the host has lost it. */
MUST_CHECK bool fetch_edits_of_left_run(struct project *project, json_t *run, struct error *err);

/* client/run/fetch_edits.h: brings a finished run's edits home, where they no longer depend on the
 * host. Any command may do so: of two that try at once, the first to finish counts.
 * Those that take a run let go of the project's lock while they talk to a host, and on success
 * return with it held. */
#pragma once

#include "client/remote/remote.h"
#include "client/remote/result_info.h"

/* A brief result is completed from the edits. */
MUST_CHECK bool fetch_edits(struct remote *remote, struct run_record *run,
                            struct result_info *result, struct error *err);

/* For a run that the history has as running; it does nothing for any other, or for NULL.
 * ERROR_NOT_FINISHED if it goes on, and ERROR_NOT_FOUND, once, if the host has lost it. */
MUST_CHECK bool fetch_edits_of_left_run(struct project *project, struct run_record *run,
                                        struct error *err);
/* The same, and also for a run that was discarded before its edits were fetched. It fails for a
 * run whose edits are no longer kept. */
MUST_CHECK bool fetch_edits_if_missing(struct project *project, struct run_record *run,
                                       struct watcher watcher, struct error *err);
/* For a left run that is about to be discarded: notes which paths it changed on the host, and
 * downloads nothing. ERROR_NOT_FINISHED if it goes on. */
MUST_CHECK bool fetch_edits_skip(struct project *project, struct run_record *run,
                                 struct error *err);

/* Fetches the edits of the runs on the remote's host that have ended, and only tells of a failure
 * to. Unless it is to take `all`, it leaves out the runs that a live command follows. */
MUST_CHECK bool fetch_edits_of_ended_runs(struct remote *remote, bool all, struct error *err);

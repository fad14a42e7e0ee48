/* client/run/fetch_edits.h: brings a finished run's edits home, where they no longer depend on the
 * host. */
#pragma once

#include "client/remote/remote.h"
#include "client/remote/result_info.h"

MUST_CHECK bool fetch_edits(struct remote *remote, struct run_record *run,
                            const struct result_info *result, struct error *err);

/* Stores the answer to `call`, an edits file, unless it would fill this disk. */
MUST_CHECK bool fetch_edits_file(const struct remote *remote, struct call call, const char *file,
                                 struct error *err);

/* For a run that was left before it ended, by a lost connection or a kill; it does nothing for any
 * other, or for NULL. ERROR_NOT_FINISHED if it goes on, and ERROR_NOT_FOUND, once, if the host has
 * lost it. */
MUST_CHECK bool fetch_edits_of_left_run(struct project *project, struct run_record *run,
                                        struct error *err);
/* The same, and also for a run that was discarded before its edits were fetched. */
MUST_CHECK bool fetch_edits_if_missing(struct project *project, struct run_record *run,
                                       struct error *err);
/* For a left run that is about to be discarded: notes which paths it changed on the host, and
 * downloads nothing. ERROR_NOT_FINISHED if it goes on. */
MUST_CHECK bool fetch_edits_skip(struct project *project, struct run_record *run,
                                 struct error *err);

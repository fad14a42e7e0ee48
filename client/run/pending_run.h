/* client/run/pending_run.h: the record of a run that is being asked for and has no id yet. If the
 * command dies then, the next one finds the run by the request's Idempotency-Key. */
#pragma once

#include "client/remote/remote.h"

/* Call it before the request is sent. */
MUST_CHECK bool pending_run_save(const struct project *project, const struct run_record *run,
                                 const char *key, struct error *err);
/* For a request that the host has refused, or whose run is not wanted. */
void pending_run_drop(const struct project *project);
/* Gives the run its id, moves it to the history, and saves that. */
MUST_CHECK bool pending_run_confirm(struct project *project, struct run_record *run, const char *id,
                                    struct error *err);

/* Asks for the id of the run that `key` started, and never starts one. *id stays NULL if none. */
MUST_CHECK bool pending_run_ask(const struct remote *remote, const char *key, int64_t asked_ms,
                                char **id, struct error *err);

/* If a run was left pending and did start, adds it to the history. This is saved only if the
 * project is locked. */
MUST_CHECK bool pending_run_recover(struct project *project, struct error *err);
/* The same, for a command that can do without that host: a failure is only told. */
void pending_run_try_to_recover(struct project *project);

/* client/run/pending_run.h: the record of a run that is being asked for and has no id yet. If the
 * command dies then, the next one finds the run by the request's Idempotency-Key. */
#pragma once

#include "client/history_file.h"
#include "client/remote/remote.h"

/* Call it before the request is sent, with the run's slot held. `request` is what is kept of it. */
MUST_CHECK bool pending_run_save(const struct project *project, struct run_record *run,
                                 json_t *request, struct pending_run *out, struct error *err);
/* For a request that the host has refused. */
void pending_run_withdraw(const struct project *project, const struct run_record *run);
/* Gives the run its id, moves it to the history, and saves that. It leaves the project unlocked. */
MUST_CHECK bool pending_run_confirm(struct project *project, struct run_record *run, const char *id,
                                    struct error *err);

/* Asks for the id of the run that the key started, and never starts one. *id stays NULL if none. */
MUST_CHECK bool pending_run_ask(const struct remote *remote, const struct pending_run *pending,
                                char **id, struct error *err);

/* Adds to the history the runs that dead commands left pending and that did start. It lets go of
 * the project's lock while it asks a host, and returns with it held. */
MUST_CHECK bool pending_run_recover(struct project *project, struct error *err);
/* The same, for a command that can do without those hosts: such a failure is only told. */
MUST_CHECK bool pending_run_try_to_recover(struct project *project, struct error *err);
/* Gives up on those that are left. The project is locked. */
void pending_run_drop(struct project *project);

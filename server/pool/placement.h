/* server/pool/placement.h: which host of a pool answers a request. A run or a workspace is
 * answered for by the host that holds it. New work stays where the balancer put it, unless this
 * host can take none. Outside a pool, none of these changes anything.
 *
 * Each that succeeds may have rerouted the request, and the caller then does no more. */
#pragma once

#include "server/http/request.h"
#include "server/run/run_request.h"

/* `err` holds why this host's store did not give the run that the path names. */
MUST_CHECK bool placement_of_missing_run(struct request *request, struct error *err);
/* For a request whose Idempotency-Key this host does not know. */
MUST_CHECK bool placement_of_repeat(struct request *request, const char *key, struct error *err);

/* Admits to the workspace that the path names. Work in one that its host can no longer use gets
 * ERROR_NOT_FOUND, on which every client uploads the project again. */
MUST_CHECK bool placement_of_workspace(struct request *request, struct error *err);
/* The same for the workspace that a run is asked for in, once the request has kept its body. */
MUST_CHECK bool placement_of_new_run(struct request *request, const struct run_request *asked,
                                     struct error *err);

/* For a request that asks about the upload of that key, or brings its rest. */
void placement_of_upload(struct request *request, const char *key);
/* For a request that names none of these. */
void placement_of_new_work(struct request *request);

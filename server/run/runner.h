/* server/run/runner.h: carries a run from the queue to its stored result, on its own thread. */
#pragma once

#include "server/run/run.h"

/* From here on the run goes on by itself, whatever becomes of the request that brought it. */
MUST_CHECK bool runner_start(struct run *run, const char *idempotency_key, struct error *err);

/* client/run/run_start.h: makes a turn's request, once its project is on the host. */
#pragma once

#include "client/run/client_run.h"

/* Sends the request, and follows the run until `client_run` has its result. */
MUST_CHECK bool run_start_and_follow(struct client_run *client_run, struct error *err);

/* cli/peer/attempts.h: `run` with several agents or --attempts. */
#pragma once

#include "cli/command.h"
#include "client/run/client_run.h"

/* Adds the agent of each run that the command line asks for. */
MUST_CHECK bool attempts_read(const struct invocation *call, struct string_list *agents,
                              struct error *err);
/* Shows them live, and ends with a table. It fails unless one passed. */
MUST_CHECK bool attempts_run(const struct invocation *call, struct project *project,
                             const struct string_list *agents,
                             const struct client_run_options *options, struct error *err);

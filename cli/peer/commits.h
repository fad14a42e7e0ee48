/* cli/peer/commits.h: apply --commits. */
#pragma once

#include "cli/invocation.h"
#include "client/project.h"

MUST_CHECK bool commits_apply(const struct invocation *call, const struct project *project,
                              const struct run_record *run, struct error *err);

/* client/apply/transaction.h: makes a plan all or nothing.
 * While a plan is being committed, the project's history holds its record as `applying`. Whoever
 * finds one there takes it back. */
#pragma once

#include "client/apply/plan.h"
#include "client/project.h"

/* The caller notes what was done in the history and then saves it: only that makes it final. */
MUST_CHECK bool transaction_run(struct project *project, struct plan *plan, struct error *err);

/* Locks the project, and takes back what a killed command left half done. */
MUST_CHECK bool transaction_lock(struct project *project, struct error *err);

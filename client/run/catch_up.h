/* client/run/catch_up.h: learns which of a project's runs have ended with no command watching. */
#pragma once

#include "client/project.h"

/* Fetches their edits. A host that is away only leaves its runs as running, and the user is told.
 * It returns with the project unlocked. */
MUST_CHECK bool catch_up(struct project *project, struct error *err);

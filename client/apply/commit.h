/* client/apply/commit.h: executes a plan. New files are first written whole to a stage folder in
 * the project, so that all that is left to do is to rename and delete. */
#pragma once

#include "client/apply/plan.h"
#include "client/project.h"

/* Sets *touched once it has begun to change the project. */
MUST_CHECK bool commit_plan(const struct project *project, const struct plan *plan, bool *touched,
                            struct error *err);
/* Removes the stage that a killed commit left behind. */
void commit_remove_stage(const struct project *project);

/* client/apply/commit.h: executes a plan. Its new files are staged first, so that all that is left
 * to do is to rename and delete. Only a file whose attributes a copy can't take, such as another
 * user's, is written over in place. */
#pragma once

#include "client/apply/plan.h"
#include "client/project.h"

/* Sets *touched once it has begun to change the project. */
MUST_CHECK bool commit_plan(const struct project *project, struct plan *plan, bool *touched,
                            struct error *err);
/* After a commit that was killed or failed: removes its stages, and gives a file that it had half
 * written over its old content back. Each path is then wholly as before or as after. */
MUST_CHECK bool commit_clean_up(const struct project *project, const char *journal_path,
                                const struct edits *journal, struct error *err);

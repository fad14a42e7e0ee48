/* client/git/replay.h: makes an agent's commit again, on the peer's own tree and parents.
 * The agent's tree is not taken as it is, since it lacks all that stayed home. */
#pragma once

#include "client/git/commits_file.h"

/* Changes `index` as the commit changed its parent. Where a file is not what the agent started
 * from, the two are merged; else ERROR_CONFLICT. */
MUST_CHECK bool replay_changes(const struct object_store *store, const struct agent_commit *commit,
                               git_index *index, struct error *err);

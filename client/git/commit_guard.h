/* client/git/commit_guard.h: holds one of the agent's commits to the guards of an apply. */
#pragma once

#include "client/git/commits_file.h"
#include "client/git/home_rules.h"
#include "client/path_list.h"

/* `index` holds the tree that the commit will go on. Adds to `hazards` what they lack. */
MUST_CHECK bool commit_guard(const struct project *project, const struct object_store *store,
                             struct home_rules *rules, const struct agent_commit *commit,
                             git_index *index, struct path_list *hazards, struct error *err);

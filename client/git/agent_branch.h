/* client/git/agent_branch.h: puts a run's commits on a new branch of the peer's checkout.
 * No other ref moves, and neither the index nor the working tree is touched. */
#pragma once

#include "client/path_list.h"
#include "client/project.h"

struct agent_branch {
    /* NULL if HEAD holds all of the commits already, or they hold only what was discarded. */
    char *name;
    char *tip;
    size_t commits;
    /* It was there, from an earlier call. */
    bool existed;
    struct path_list hazards;
    /* The files that the user had discarded, and that the commits were made without. */
    struct path_list left_out;
};

#define AUTO_AGENT_BRANCH AUTO(agent_branch_free)

/* The project is locked, and `out` is zeroed. */
MUST_CHECK bool agent_branch_make(const struct project *project, const struct run_record *run,
                                  struct agent_branch *out, struct error *err);
void agent_branch_free(struct agent_branch *branch);

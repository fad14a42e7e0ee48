/* client/git/commit_filter.h: chooses the commits that a host lacks, and gives each its filtered
 * tree. A commit keeps its name unless its tree or an ancestor's changes. For a project in a folder
 * of its checkout, commits that change nothing there are passed over. */
#pragma once

#include "client/git/tree_filter.h"

/* Set the first three to start. */
struct commit_filter {
    struct tree_filter trees;
    /* Borrowed, and added to. By a real commit's name: that of the one that stands for it, or "".
     */
    json_t *sent_as;
    /* From each tip; 0 is no limit. */
    int64_t depth;

    /* As `git pack-objects --revs` reads them. */
    struct buffer revisions;
    /* The new commits whose parents do not go. */
    struct string_list cuts;
    uint64_t count;
    /* Some commit has another name than at home. */
    bool renamed;
};

void commit_filter_free(struct commit_filter *filter);

MUST_CHECK bool commit_filter_add(struct commit_filter *filter, const struct string_list *tips,
                                  struct error *err);

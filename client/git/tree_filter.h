/* client/git/tree_filter.h: makes, of a commit's tree, the one that may leave this machine: the
 * project's folder, less what stays home. A tree that loses nothing keeps its name. */
#pragma once

#include "base/json.h"
#include "client/git/home_rules.h"

/* Set the first two to start. */
struct tree_filter {
    const struct object_store *store;
    struct home_rules *rules;
    /* By an object's name and path, what takes its place. */
    json_t *done;
    /* Its keys are the paths that were left out. */
    json_t *left_out;
};

void tree_filter_free(struct tree_filter *filter);

/* *out is zero if nothing is left. */
MUST_CHECK bool tree_filter_apply(struct tree_filter *filter, const git_oid *tree, git_oid *out,
                                  struct error *err);

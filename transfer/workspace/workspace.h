/* transfer/workspace/workspace.h: a project on the host's disk, with what is needed to tell what
 * changed. It owns one folder, and one thread uses it at a time. */
#pragma once

#include "base/stream.h"
#include "policy/limits.h"

struct workspace;

/* Opens what was saved in `folder`, or starts an empty workspace there. */
MUST_CHECK bool workspace_open(const char *folder, struct workspace **out, struct error *err);
/* Leaves the folder as it is. Accepts NULL. */
void workspace_close(struct workspace *workspace);

/* The path of the project's tree. */
const char *workspace_project(const struct workspace *workspace);
uint64_t workspace_disk_bytes(const struct workspace *workspace);
/* A failed fill, update or collect, a crash or a power cut can leave the tree in no known state.
 * This then fails with ERROR_WORKSPACE_CHANGED, as do all the calls below but a fill. */
MUST_CHECK bool workspace_check_whole(const struct workspace *workspace, struct error *err);

/* Replaces the tree with an archive in any of the accepted formats, read to its end. */
MUST_CHECK bool workspace_fill(struct workspace *workspace, const struct reader *archive,
                               const struct limits *limits, struct error *err);
/* Applies a delta: paths to delete, then an archive of files to add or replace. */
MUST_CHECK bool workspace_update(struct workspace *workspace, const struct reader *delta,
                                 const struct limits *limits, struct error *err);

struct collect_options {
    const struct limits *limits;
    /* A changed file that holds one of these is omitted. */
    const struct string_list *secrets;
    /* There will be another run, whose changes start from the tree as it is now. */
    bool keep;
};

/* Writes what differs from the last fill, update or collect to a new edits file. */
MUST_CHECK bool workspace_collect(struct workspace *workspace,
                                  const struct collect_options *options, const char *edits_path,
                                  struct error *err);

/* Makes the present state the one that workspace_open finds. */
MUST_CHECK bool workspace_save(struct workspace *workspace, struct error *err);

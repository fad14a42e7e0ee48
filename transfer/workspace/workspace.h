/* transfer/workspace/workspace.h: a project on the host's disk, with what is needed to tell what
 * changed. It owns one folder, and one thread uses it at a time. */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "policy/limits.h"

struct workspace;

/* The name of the project's tree in a workspace's folder, and its path. */
#define WORKSPACE_TREE "project"
char *workspace_project_path(const char *folder);
/* The paths of its base, which a large copy has, and of the mark of a shared tree. */
char *workspace_base_path(const char *folder);
char *workspace_mark_path(const char *folder);
/* Makes the folder and the top of its tree, or mends what an agent did to that. Nothing else here
 * needs the right to. */
MUST_CHECK bool workspace_prepare(const char *folder, struct error *err);

/* Opens what was saved in a prepared folder. `server_id` is new for each start of the host: what
 * was saved under another may have been through a power cut, and is checked against the tree. */
MUST_CHECK bool workspace_open(const char *folder, uint64_t server_id, struct workspace **out,
                               struct error *err);
/* Leaves the folder as it is. Accepts NULL. */
void workspace_close(struct workspace *workspace);

/* Without its base and its shared files. */
uint64_t workspace_disk_bytes(const struct workspace *workspace);
/* A failed fill, update or collect, a crash or a power cut can leave the tree in no known state.
 * This then fails with ERROR_WORKSPACE_CHANGED, as do all the calls below but a fill. */
MUST_CHECK bool workspace_check_whole(const struct workspace *workspace, struct error *err);

/* These two leave what was saved as it is until all of the upload is read and found good. They
 * take the limits' disk_bytes for the most that this one workspace may come to. */

/* Replaces the tree with an archive in any of the accepted formats, read to its end. */
MUST_CHECK bool workspace_fill(struct workspace *workspace, const struct reader *archive,
                               const struct limits *limits, struct error *err);
/* Applies a delta: paths to delete, then an archive of files to add or replace. */
MUST_CHECK bool workspace_update(struct workspace *workspace, const struct reader *delta,
                                 const struct limits *limits, struct error *err);

struct collect_options {
    const struct limits *limits;
    /* Sorted, or NULL. These files are omitted, as holding a secret of the host. */
    const struct string_list *secret_paths;
    /* There will be another run, whose changes start from the tree as it is now. */
    bool keep;
    /* As transfer/tree/outside_rules.h has it. With it, the .gitignore files count as the run left
     * them; if it is NULL, as the run found them. */
    const json_t *ignore_rules;
    /* Both are NULL unless the tree is watched. Nothing directly in the `quiet` folders has changed
     * since the last collect. `listed` gets the path of each folder that was listed, with whether
     * it may count as quiet from now on. */
    const struct string_list *quiet;
    json_t *listed;
};

/* Writes what differs from the last fill, update or collect to a new edits file. */
MUST_CHECK bool workspace_collect(struct workspace *workspace,
                                  const struct collect_options *options, const char *edits_path,
                                  struct error *err);

/* Makes the present state the one that workspace_open finds. */
MUST_CHECK bool workspace_save(struct workspace *workspace, struct error *err);
/* After a collect: if what the run wrote and did not return is filling the disk, or is over the
 * limits' disk_bytes, removes it, the largest file first. */
MUST_CHECK bool workspace_trim(struct workspace *workspace, const struct limits *limits,
                               struct error *err);

/* The rest is for the owner of the folder, and reads nothing that a peer wrote. */

/* The file that is to be the base of a copy of it. */
char *workspace_base_for_copy(const char *folder);
/* Grows as an upload is unpacked. */
uint64_t workspace_packed_bytes(const char *folder);
/* Once an upload has failed or was killed: frees what it had stored. False if it had begun to
 * change the tree, and so at any time until workspace_confirm. */
bool workspace_roll_back(const char *folder);
void workspace_confirm(const char *folder);

/* server/worker/job.h: what a tree worker can be asked to do. */
#pragma once

#include "policy/limits.h"

enum job_kind {
    /* Only confines itself. */
    JOB_TRY,
    /* As workspace_check_whole. */
    JOB_CHECK,
    /* These two take an archive or a delta as their input. */
    JOB_FILL,
    JOB_UPDATE,
    /* Writes the edits file. worker_collect sees it through. */
    JOB_COLLECT,
    /* The same for named files, changed or not (transfer/workspace/extract.h). */
    JOB_EXTRACT,
    /* Gives the files as the peer sent them as its output (transfer/workspace/snapshot.h). */
    JOB_SNAPSHOT,
    /* Makes the workspace from the source. If it has a folder for a home, that is filled too. */
    JOB_COPY,
    JOB_UNSHARE,
    /* Fills the workspace's tree, and nothing else of it, with the source's as it lies. */
    JOB_COPY_TREE,
    /* Alone of all, it has the network (server/worker/port_mapping.h). */
    JOB_MAP_PORT,
    /* Gives the signatures of named files as its output (transfer/workspace/rebuilds.h). */
    JOB_SIGN,
    /* Stores the compact parts beside the edits file, and goes on as JOB_PATCH. */
    JOB_COMPACT,
    /* Writes the edits file from the compact parts in the source. */
    JOB_EXPAND,
    /* These three give the edits file in another form as their output. */
    JOB_PATCH,
    JOB_TAR_GZ,
    JOB_ZIP,
};

struct tree_job {
    enum job_kind kind;
    /* The worker sees only the paths that its job names. Any may be NULL. */
    const char *workspace;
    const char *edits;
    struct limits limits;
    /* The workspace will be used again after its changes are collected. */
    bool keep;
    /* For JOB_COLLECT: the JSON of the run's field, or NULL. */
    const char *ignore_rules;
    /* For JOB_COLLECT: what tells the folders that it need not list, or NULL. */
    struct watch *watch;
    /* For JOB_EXTRACT and JOB_SIGN: the JSON of {"paths": [...]}. */
    const char *paths;
    /* The folder of another workspace, or of results, which the worker may read. */
    const char *source;
    /* For JOB_COPY, as transfer/workspace/copy/copy.h has them. */
    const char *donor;
    bool source_is_idle;
    bool reflinks;
};

/* The whole life of a worker's process, and of the spawner before it. */
_Noreturn void job_serve(void);

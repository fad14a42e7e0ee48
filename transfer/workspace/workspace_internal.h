/* transfer/workspace/workspace_internal.h: the inside of a workspace, for the files that implement
 * it. Its folder holds the tree, a pack of each file's bytes as the peer has them, and an index,
 * which is the saved catalog. A large copy also has a base: a hard link to the pack of the
 * workspace that it began from. A pack only grows, so what a copy reads there stays as it is. */
#pragma once

#include "base/os/dir.h"
#include "transfer/appender.h"
#include "transfer/workspace/catalog.h"
#include "transfer/workspace/workspace.h"

/* In the folder: a pack that is not in use yet. */
#define PACK_DRAFT_NAME "pack.tmp"

struct workspace {
    char *folder;
    char *project;
    char *pack_path;
    char *index_path;
    uint64_t server_id;
    struct catalog catalog;
    struct appender pack;
    /* For reading, or -1. */
    int base;
    /* As policy/shared_tree.h has it. */
    bool is_shared;
    /* The file system's time when the stamps were last known to be true. A file whose ctime is not
     * before it could be written again within the same tick, so only its bytes can tell. */
    int64_t verified_ns;
    /* What that was when the workspace was opened. */
    int64_t opened_at_ns;
    /* Disk space of what is in the tree but, being over a limit, not in the catalog. */
    uint64_t unlisted_bytes;
    /* Whether the catalog and the pack describe the tree. */
    bool whole;
};

/* Only to read its catalog and its pack, which must be whole and known to this server. */
MUST_CHECK bool workspace_open_to_read(const char *folder, uint64_t server_id,
                                       struct workspace **out, struct error *err);
MUST_CHECK bool workspace_open_tree(const struct workspace *workspace, struct dir **out,
                                    struct error *err);
struct slice workspace_bytes_of(const struct workspace *workspace, const struct record *record);
/* As record_has_stamp, but a shared file's ctime also moves when a copy comes or goes. */
bool workspace_has_stamp(const struct workspace *workspace, const struct record *record,
                         const struct file_stamp *stamp);

/* Before an upload first touches a tree that was whole. See workspace_roll_back. */
MUST_CHECK bool workspace_mark_touched(const struct workspace *workspace, struct error *err);
/* Ends a change: the stamps in the catalog are true now, and the workspace is whole. */
MUST_CHECK bool workspace_end_change(struct workspace *workspace, struct error *err);
